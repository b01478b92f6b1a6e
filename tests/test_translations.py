import ast
import re
from collections import defaultdict
from string import Formatter

from analysis.core.text import msg, plural, render
from tests.catalogue import french_entries, message_calls, source_messages


def placeholders(template):
    return {(name, style) for _, name, style, _ in Formatter().parse(template) if name is not None}


def forms(entry):
    return tuple(entry.msgstr_plural.values()) or (entry.msgstr,)


def test_every_message_is_a_literal():
    assert [
        (path.name, first.lineno) for path, (first, *_) in message_calls() if not isinstance(first, ast.Constant)
    ] == []


def test_the_catalogue_holds_the_messages_of_the_source_and_no_others():
    translated = {entry.msgid for _, entry in french_entries() if entry.translated()}
    assert translated ^ source_messages().keys() == set()


def test_a_message_has_one_translation():
    found = defaultdict(list)
    for path, entry in french_entries():
        found[entry.msgid].append(path.name)
    assert {message: files for message, files in found.items() if len(files) > 1} == {}


def test_placeholders_match():
    plurals = source_messages()
    for _, entry in french_entries():
        english = plurals.get(entry.msgid)
        assert len(forms(entry)) == (2 if english else 1), entry.msgid
        assert placeholders(forms(entry)[-1]) == placeholders(english or entry.msgid), entry.msgid
        assert placeholders(forms(entry)[0]) <= placeholders(english or entry.msgid), entry.msgid


def test_french_punctuation_has_no_break_spaces():
    breakable = re.compile(r" [:;?!»%]|« |[^\W\d][;?!](\s|$)|[^\W\d]: ")
    assert [text for _, entry in french_entries() for text in forms(entry) if breakable.search(text)] == []


def test_french_counts_zero_as_singular():
    def said(count, language):
        return render(
            plural("{n} row analysed, of {total}.", "{n} rows analysed, of {total}.", count, total=1200), language
        )

    assert said(0, "en") == "0 rows analysed, of 1,200."
    assert said(0, "fr") == "0 ligne analysée sur 1\u00a0200."
    assert said(2, "fr") == "2 lignes analysées sur 1\u00a0200."


def test_users_text_is_never_a_template():
    assert "{n}" in render(msg("The data have no variable named “{name}”.", name="{n}"), "fr")


def test_titles_within_a_french_sentence_lose_their_capital():
    sentence = msg("Groups were compared with these two-sided tests: {tests:inline}.", tests=[msg("Welch’s t test")])
    assert render(sentence, "fr").endswith(" test t de Welch.") and render(sentence, "en").endswith(" Welch’s t test.")
