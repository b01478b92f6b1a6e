"""From a formula's text to its tree."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from analysis.core.errors import Refusal
from analysis.core.text import msg
from analysis.data.names import searchable

MOST_TOKENS = 1000
DEEPEST = 150
WORDS = {"and": "&", "et": "&", "or": "|", "ou": "|", "not": "!", "non": "!"}
SIGNS = {"==": "=", "!=": "≠", "<>": "≠", "<=": "≤", ">=": "≥", "**": "^", "×": "*", "÷": "/", "−": "-", ";": ","}
COMPARISONS = ("=", "≠", "<", "≤", ">", "≥")
BINDING = {"|": 1, "&": 2, **dict.fromkeys(COMPARISONS, 4), "+": 5, "-": 5, "*": 6, "/": 6, "^": 8}
PREFIX_BINDING = {"!": 3, "-": 7, "+": 7}
# In these, max(x,0,5) could hold 0.5, or 0 and 5.
_ANY_ARITY = ("min", "max", "sum", "somme", "mean", "moyenne", "round", "arrondi", "first", "premier")
_FIXED_ARITY = ("if", "si", "mid", "stxt")
_BARE = r"[^\W\d]\w*"
_TOKEN = re.compile(
    rf"""\s*(?:
    (?P<number>(?:[0-9]+(?:[.,][0-9]+)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)
    |(?P<bare>{_BARE})
    |(?P<name>\[(?:[^\]]|\]\])*\])
    |(?P<text>"(?:[^"]|"")*"|'(?:[^']|'')*'|“[^”]*”|«[^»]*»)
    |(?P<sign>==|!=|<>|<=|>=|\*\*|[-+*/^=<>≠≤≥×÷−&|!(),;])
    |(?P<stray>\S))""",
    re.VERBOSE,
)


@dataclass(frozen=True)
class Token:
    kind: Literal["number", "name", "function", "text", "sign", "end"]
    value: str
    start: int
    end: int


@dataclass(frozen=True)
class Node:
    """A leaf, or a sign or function with its arguments."""

    token: Token
    arguments: tuple["Node", ...] = ()
    depth: int = 0


def written_name(name: str) -> str:
    """A variable as a formula writes it: in brackets unless it is a single word."""
    return name if re.fullmatch(_BARE, name) and name.casefold() not in WORDS else f"[{name.replace(']', ']]')}]"


def written_text(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def names_in(formula: str) -> list[str]:
    return list(dict.fromkeys(token.value for token in tokens(formula) if token.kind == "name"))


def equalities(formula: str) -> list[tuple[str, str]]:
    """Each variable that is tested for being, or not being, a written value; and that value."""
    found, pending = [], [parse(formula)]
    while pending:
        node = pending.pop()
        pending += node.arguments
        sides = {argument.token.kind: argument.token.value for argument in node.arguments}
        if node.token.value in ("=", "≠") and "name" in sides:
            found += [(sides["name"], sides[kind]) for kind in ("number", "text") if kind in sides]
    return found


def renamed(formula: str, old: str, new: str) -> str:
    for token in reversed(tokens(formula)):
        if token.kind == "name" and token.value == old:
            formula = formula[: token.start] + written_name(new) + formula[token.end :]
    return formula


@lru_cache(maxsize=8192)
def tokens(formula: str) -> tuple[Token, ...]:
    found: list[Token] = []
    # For each open parenthesis, the function that it belongs to.
    calls = [""]
    position, semicolons = 0, any(match["sign"] == ";" for match in _TOKEN.finditer(formula.rstrip()))
    while match := _TOKEN.match(formula, position):
        token = _token(match, "" if semicolons else calls[-1])
        if token.kind == "sign" and token.value == "(":
            if found and found[-1].kind == "name" and formula[found[-1].start] != "[":
                found[-1] = Token("function", searchable(found[-1].value), found[-1].start, found[-1].end)
            calls.append(found[-1].value if found and found[-1].kind == "function" else "")
        elif token.kind == "sign" and token.value == ")" and len(calls) > 1:
            calls.pop()
        found.append(token)
        position = token.end
        if len(found) > MOST_TOKENS:
            raise _too_long()
    return (*found, Token("end", "", len(formula), len(formula)))


def _token(match: re.Match[str], call: str) -> Token:
    kind = match.lastgroup or ""
    written, (start, end) = match[kind], match.span(kind)
    match kind:
        case "number":
            return _number(written, start, call)
        case "bare" if written.casefold() in WORDS:
            return Token("sign", WORDS[written.casefold()], start, end)
        case "bare":
            return Token("name", written, start, end)
        case "name":
            return Token("name", written[1:-1].replace("]]", "]"), start, end)
        case "text":
            return Token("text", written[1:-1].replace(written[0] * 2, written[0]).strip(), start, end)
        case "sign":
            return Token("sign", SIGNS.get(written, written), start, end)
    if written in "[\"'“«":
        raise Refusal(msg("The formula opens {sign} and does not close it.", sign=written))
    raise _unexpected(written, start)


def _number(written: str, start: int, call: str) -> Token:
    if "," in written and call in _ANY_ARITY:
        raise Refusal(
            msg("“{text}” could be one number or two. Separate a function’s values with semicolons.", text=written)
        )
    if call in _FIXED_ARITY:
        written = written.partition(",")[0]
    return Token("number", written.replace(",", "."), start, start + len(written))


def _unexpected(written: str, start: int) -> Refusal:
    return Refusal(msg("“{text}” was not expected at character {position}.", text=written, position=start + 1))


def _too_long() -> Refusal:
    return Refusal(msg("This formula is too long. Split it over several variables."))


def parse(formula: str) -> Node:
    parser = _Parser(formula)
    tree = parser.expression(0, 0)
    if parser.ahead.kind != "end":
        raise parser.refusal()
    return tree


class _Parser:
    def __init__(self, formula: str) -> None:
        self.formula = formula
        self.remaining = list(reversed(tokens(formula)))

    @property
    def ahead(self) -> Token:
        return self.remaining[-1]

    @property
    def sign(self) -> str:
        return self.ahead.value if self.ahead.kind == "sign" else ""

    def refusal(self) -> Refusal:
        if self.ahead.kind == "end":
            return Refusal(msg("The formula is not finished: a value or a closing parenthesis is missing."))
        return _unexpected(self.formula[self.ahead.start : self.ahead.end], self.ahead.start)

    def skip(self, sign: str) -> None:
        if self.sign != sign:
            raise self.refusal()
        self.remaining.pop()

    def expression(self, binding: int, nesting: int) -> Node:
        if nesting > DEEPEST:
            raise _too_long()
        left, compared = self.operand(nesting + 1), None
        while BINDING.get(self.sign, 0) > binding:
            token = self.remaining.pop()
            # Powers bind to the right: 2^3^2 is 2^9.
            right = self.expression(BINDING[token.value] - (token.value == "^"), nesting + 1)
            if compared and token.value in COMPARISONS:
                # 18 <= age < 65 reads as it does on paper.
                left = _node(Token("sign", "&", token.start, token.end), left, _node(token, compared, right))
            else:
                left = _node(token, left, right)
            compared = right if token.value in COMPARISONS else None
        return left

    def operand(self, nesting: int) -> Node:
        if self.sign in PREFIX_BINDING:
            token = self.remaining.pop()
            return _node(token, self.expression(PREFIX_BINDING[token.value], nesting))
        if self.ahead.kind in ("number", "name", "text"):
            return Node(self.remaining.pop())
        function = self.remaining.pop() if self.ahead.kind == "function" else None
        self.skip("(")
        inside = [] if function and self.sign == ")" else [self.expression(0, nesting)]
        while function and self.sign == ",":
            self.skip(",")
            inside.append(self.expression(0, nesting))
        self.skip(")")
        return _node(function, *inside) if function else inside[0]


def _node(token: Token, *arguments: Node) -> Node:
    depth = 1 + max((argument.depth for argument in arguments), default=0)
    if depth > DEEPEST:
        raise _too_long()
    return Node(token, arguments, depth)
