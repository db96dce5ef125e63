"""Writing a table as plain text, Markdown or LaTeX."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

NO_VALUE = "–"
_LATEX = {
    **{mark: f"\\{mark}" for mark in "#$%&_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": "$<$",
    ">": "$>$",
    "|": "$|$",
    "±": r"$\pm$",
    "−": "$-$",
    NO_VALUE: "--",
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",  # after a row's end, they would be its arguments
}


@dataclass(frozen=True)
class TextTable:
    caption: str
    heading: Sequence[str]
    rows: Sequence[Sequence[str]]
    bold: frozenset[tuple[int, int]] = frozenset()  # rows and columns
    names: int = 1  # how many columns hold text, not numbers


def _one_line(text: str) -> str:
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())


def _plain(table: TextTable) -> str:
    lines = [[_one_line(cell) for cell in row] for row in (table.heading, *table.rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    padded = (
        "  ".join(
            cell.ljust(width) if column < table.names else cell.rjust(width)
            for column, (cell, width) in enumerate(zip(line, widths, strict=True))
        ).rstrip()
        for line in lines
    )
    return "\n".join([_one_line(table.caption), *padded])


def _cells(table: TextTable, escape: Callable[[str], str], bold: str) -> list[list[str]]:
    """With the heading first."""
    return [
        [
            bold % escape(cell) if (y, x) in table.bold else escape(cell)
            for x, cell in enumerate(row)
        ]
        for y, row in enumerate((table.heading, *table.rows), -1)
    ]


def _markdown_text(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$#]", r"\\\g<0>", _one_line(text))


def _markdown(table: TextTable) -> str:
    heading, *rows = _cells(table, _markdown_text, "**%s**")
    rule = ["---" if column < table.names else "--:" for column in range(len(heading))]
    lines = (f"| {' | '.join(row)} |" for row in (heading, rule, *rows))
    return "\n".join([_markdown_text(table.caption), "", *lines])


def _latex_text(text: str) -> str:
    apart = re.sub(r"-(?=-)", "-\0", _one_line(text))  # or a flag's two hyphens become a dash
    return "".join(_LATEX.get(mark, mark) for mark in apart).replace("\0", "{}")


def _latex(table: TextTable) -> str:
    heading, *rows = (
        " & ".join(row) + r" \\" for row in _cells(table, _latex_text, r"\textbf{%s}")
    )
    columns = "l" * table.names + "r" * (len(table.heading) - table.names)
    return "\n".join([
        r"\begin{table}", r"\centering", rf"\caption{{{_latex_text(table.caption)}}}",
        rf"\begin{{tabular}}{{{columns}}}", r"\toprule", heading, r"\midrule", *rows,
        r"\bottomrule", r"\end{tabular}", r"\end{table}",
    ])  # fmt: skip


# How each style writes a table, and a note.
STYLES: Mapping[str, tuple[Callable[[TextTable], str], Callable[[str], str]]] = {
    "text": (_plain, _one_line),
    "markdown": (_markdown, lambda note: f"- {_markdown_text(note)}"),
    "latex": (_latex, lambda note: rf"\par\noindent {_latex_text(note)}"),
}
