"""How an analysis file answers the questions that the window would ask."""

import json
from typing import Any

from analysis.core.errors import Refusal
from analysis.core.options import Action, Options, Value, Variable, to_json
from analysis.core.text import compose, joined, msg
from analysis.data.questions import Question, answered, open_question, stray_question
from analysis.data.table import Table
from analysis.results.outputs import Prepare

MOST_CODES_SHOWN = 10


def with_remedy(refusal: Refusal, table: Table, options: Options) -> Refusal:
    """Add the keys that answer an open question."""
    # An analysis file cannot add a variable to the data.
    if replies := [reply for reply in refusal.replies if not isinstance(reply, Prepare)]:
        lines = (compose("  {keys}  ({label})", keys=_keys(reply, options), label=reply.label) for reply in replies)
        return Refusal(joined("\n", (refusal.message, msg("In the analysis file, write one of these:"), *lines)))
    name = refusal.question_on
    if name is None or name not in table:
        return refusal
    said = options.variable(name)
    column = answered(table[name], said)
    question = open_question(column) or stray_question(column)
    if question is None or question.kind == "uncomputed":
        return refusal
    answers = [json.dumps(answer, ensure_ascii=False)[1:-1] for answer in _answers(name, question, said)]
    remedy = msg("In the analysis file, write {first} or {second}.", first=answers[0], second=answers[1])
    return Refusal(compose("{cause} {remedy}", cause=refusal.message, remedy=remedy))


def _keys(reply: Action, options: Options) -> str:
    keys, given = to_json(reply.options), to_json(options)
    new = {key: value for key, value in keys.items() if value != given.get(key)}
    return json.dumps({"analysis": reply.analysis, **keys} if reply.analysis else new, ensure_ascii=False)[1:-1]


def _answers(name: str, question: Question, said: Variable) -> list[dict[str, Any]]:
    def imported(**settings: str) -> dict[str, Any]:
        return {"import": {"columns": {name: settings}}}

    def declared(**keys: tuple[Value, ...]) -> dict[str, Any]:
        return {"variables": {name: keys}}

    known, values = said.missing or (), question.values[:MOST_CODES_SHOWN]
    codes = declared(missing=(*known, *values))
    return {
        "decimal": [imported(decimal=","), imported(decimal=".")],
        "dates": [imported(dates="dmy"), imported(dates="mdy")],
        "code": [codes, declared(missing=known, real=(*said.real, *values)) if known else declared(missing=())],
        "doubt": [imported(answer=answer) for answer in question.readings],
        "stray": [codes, declared(real=(*said.real, *values))],
        "unread": [codes, imported(type="categorical")],
    }[question.kind]
