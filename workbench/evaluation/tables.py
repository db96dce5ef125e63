"""An evaluation's means and tests as tables, in plain text, Markdown or LaTeX."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from workbench.evaluation.notes import notes_of, variants_of
from workbench.evaluation.results import BASELINES, FIGURES, Results
from workbench.evaluation.statistics import Comparison, compare, mean_seconds

ALL = "all sources"
_NONE = "–"
_MEANS = "mean over the items ± half its 95% confidence interval"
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
    _NONE: "--",
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",  # after a row's end, they would be its arguments
}


@dataclass(frozen=True)
class Table:
    caption: str
    heading: Sequence[str]
    rows: Sequence[Sequence[str]]
    bold: frozenset[tuple[int, int]] = frozenset()  # rows and columns
    names: int = 1  # how many columns hold text, not numbers


def number_text(value: float, figure: str) -> str:
    return f"{value:z.{3 if figure == 'stoi' else 2}f}".replace("-", "−")


def figure_title(figure: str) -> str:
    return FIGURES[figure] + " (dB)" * (figure != "stoi")


def p_text(p: float) -> str:
    return f"{p:.4f}" if p >= 1e-4 else "< 0.0001"


def report(results: Results, style: str, figures: Sequence[str]) -> str:
    """A table of each figure by source, one of all figures, the paired tests, and the notes."""
    figures = [figure for figure in figures if figure in results.figures]
    tables = [_by_source(results, figure) for figure in figures if len(results.itemised) > 1]
    tables += [_overview(results)] if results.figures else []
    tables += [table for figure in figures if (table := _tests(results, figure)).rows]
    as_text, as_note = STYLES[style]
    notes = "\n".join(map(as_note, notes_of(results)))
    return "\n\n".join(filter(None, [*map(as_text, tables), notes])) + "\n"


def _by_source(results: Results, figure: str) -> Table:
    columns = [
        (source or ALL, compare(results, figure, source)) for source in (*results.sources, None)
    ]
    shown = [(title, figure, comparison) for title, comparison in columns if comparison.cases]
    return _means(results, f"{figure_title(figure)}: {_MEANS}.", shown)


def _overview(results: Results) -> Table:
    columns = [(figure_title(f), f, compare(results, f)) for f in results.figures]
    what = ALL.capitalize() if results.sources[1:] else f"The source {results.sources[0]}"
    table = _means(results, f"{what}: {_MEANS}.", columns)
    seconds = mean_seconds(results, columns[0][2].items)
    times = [f"{seconds[m]:.2f}" if m in seconds else _NONE for m in results.methods]
    rows = [[*row, time] for row, time in zip(table.rows, [*times, ""], strict=True)]
    return Table(table.caption, [*table.heading, "seconds"], rows, table.bold)


def _means(results: Results, caption: str, columns: Sequence[tuple[str, str, Comparison]]) -> Table:
    """A column for each (title, figure, comparison). The best of several methods is bold."""
    rows, bold = [[name] for name in (*results.methods, "items")], set()
    for column, (_, figure, comparison) in enumerate(columns, 1):
        summaries = comparison.summaries()
        for row, method in zip(rows, results.methods, strict=False):
            own = summaries.get(method)
            row.append(number_text(own.mean, figure) if own else _NONE)
            if own and own.ci_high is not None:
                row[-1] += f" ± {number_text(own.ci_high - own.mean, figure)}"
        rows[-1].append(str(len(comparison.items)))
        rivals = {name: own.mean for name, own in summaries.items() if name not in BASELINES}
        if len(rivals) > 1:
            best = max(rivals.values())
            bold |= {(results.methods.index(m), column) for m in rivals if rivals[m] == best}
    if any(figure in ("sdr", "sir", "sar") for _, figure, _ in columns):
        caption += f" BSS Eval v3 ({', '.join(variants_of(results))})."
    return Table(caption, ["method", *(title for title, _, _ in columns)], rows, frozenset(bold))


def _tests(results: Results, figure: str) -> Table:
    comparison = compare(results, figure)
    rows = [
        [
            *(each.better, each.worse),
            " ± ".join(
                number_text(value, figure)
                for value in (each.difference, each.ci_high - each.difference)
            ),
            *map(p_text, (each.p_t, each.p_wilcoxon)),
        ]
        for each in comparison.differences()
    ]
    caption = (
        f"Differences in {figure_title(figure)}, paired over {len(comparison.items)} items: "
        "two-sided tests with Holm's correction."
    )
    return Table(caption, ["better", "than", "by", "p, t-test", "p, Wilcoxon"], rows, names=2)


def _one_line(text: str) -> str:
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())


def _plain(table: Table) -> str:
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


def _cells(table: Table, escape: Callable[[str], str], bold: str) -> list[list[str]]:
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


def _markdown(table: Table) -> str:
    heading, *rows = _cells(table, _markdown_text, "**%s**")
    rule = ["---" if column < table.names else "--:" for column in range(len(heading))]
    lines = (f"| {' | '.join(row)} |" for row in (heading, rule, *rows))
    return "\n".join([_markdown_text(table.caption), "", *lines])


def _latex_text(text: str) -> str:
    apart = re.sub(r"-(?=-)", "-\0", _one_line(text))  # or a flag's two hyphens become a dash
    return "".join(_LATEX.get(mark, mark) for mark in apart).replace("\0", "{}")


def _latex(table: Table) -> str:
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
STYLES: Mapping[str, tuple[Callable[[Table], str], Callable[[str], str]]] = {
    "text": (_plain, _one_line),
    "markdown": (_markdown, lambda note: f"- {_markdown_text(note)}"),
    "latex": (_latex, lambda note: rf"\par\noindent {_latex_text(note)}"),
}
