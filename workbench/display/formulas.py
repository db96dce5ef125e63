r"""Reads formulas, written in a small subset of TeX, into trees that the window typesets.

It knows `\frac{a}{b}`, `x_i`, `x^2`, `{groups}`, `\text{words}`, `\sum`, `\quad`, and `\T` for the
transpose. Any other command, such as `\log`, is a function's name. Symbols are written as
themselves: ←, ⊙, β. Round brackets must pair, and grow with what they enclose.
"""

import re
from dataclasses import dataclass, replace
from typing import Literal

SymbolKind = Literal["variable", "plain", "function", "operator", "comma", "sum", "space"]
_TOKEN = re.compile(r"\\text\{[^}]*\}|\\[A-Za-z]+|\d+|\S")
_OPERATORS = "=+−←⊙∗<>≥≤≠∼"
_COMMANDS: dict[str, tuple[str, SymbolKind]] = {
    r"\sum": ("∑", "sum"), r"\quad": ("", "space"), r"\T": ("T", "plain"),
}  # fmt: skip


@dataclass(frozen=True)
class Symbol:
    text: str
    kind: SymbolKind


@dataclass(frozen=True)
class Fraction:
    numerator: "Node"
    denominator: "Node"


@dataclass(frozen=True)
class Scripted:
    base: "Node"
    below: "Node | None" = None
    above: "Node | None" = None


@dataclass(frozen=True)
class FormulaRow:
    items: tuple["Node", ...]
    bracketed: bool = False


Node = Symbol | Fraction | Scripted | FormulaRow


def parse(tex: str) -> FormulaRow:
    """Raises IndexError if a bracket or a group is not closed."""
    return FormulaRow(_items(["}", *reversed(_TOKEN.findall(tex))], "}"))


def _items(tokens: list[str], closing: str) -> tuple[Node, ...]:
    """Takes tokens from the end of the list, up to and including the `closing` one."""
    items: list[Node] = []
    while (token := tokens.pop()) != closing:
        if token in "_^":
            last = items.pop()
            last, script = last if isinstance(last, Scripted) else Scripted(last), _next(tokens)
            items.append(
                replace(last, below=script) if token == "_" else replace(last, above=script)
            )
        else:
            items.append(_node(token, tokens))
    return tuple(items)


def _next(tokens: list[str]) -> Node:
    return _node(tokens.pop(), tokens)


def _node(token: str, tokens: list[str]) -> Node:
    if token in "{(":
        return FormulaRow(_items(tokens, "}" if token == "{" else ")"), bracketed=token == "(")
    if token == r"\frac":
        return Fraction(_next(tokens), _next(tokens))
    if token in _COMMANDS:
        return Symbol(*_COMMANDS[token])
    if token.startswith(r"\text"):
        return Symbol(token[len(r"\text{") : -1], "plain")
    if token.startswith("\\"):
        return Symbol(token[1:], "function")
    if token in _OPERATORS:
        return Symbol(token, "operator")
    if token.isalpha() and token != "Ω":
        return Symbol(token, "variable")
    return Symbol(token, "comma" if token in ",:" else "plain")
