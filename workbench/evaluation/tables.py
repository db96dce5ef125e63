"""An evaluation's means and paired tests as tables."""

from collections.abc import Sequence

from workbench.evaluation.notes import notes_of, variants_of
from workbench.evaluation.results import BASELINES, FIGURES, Results
from workbench.evaluation.statistics import Comparison, compare, mean_seconds
from workbench.evaluation.table_styles import NO_VALUE, STYLES, TextTable

ALL = "all sources"
_MEANS = "mean over the items ± half its 95% confidence interval"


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


def _by_source(results: Results, figure: str) -> TextTable:
    columns = [
        (source or ALL, compare(results, figure, source)) for source in (*results.sources, None)
    ]
    shown = [(title, figure, comparison) for title, comparison in columns if comparison.cases]
    return _means(results, f"{figure_title(figure)}: {_MEANS}.", shown)


def _overview(results: Results) -> TextTable:
    columns = [(figure_title(f), f, compare(results, f)) for f in results.figures]
    what = ALL.capitalize() if results.sources[1:] else f"The source {results.sources[0]}"
    table = _means(results, f"{what}: {_MEANS}.", columns)
    seconds = mean_seconds(results, columns[0][2].items)
    times = [f"{seconds[m]:.2f}" if m in seconds else NO_VALUE for m in results.methods]
    rows = [[*row, time] for row, time in zip(table.rows, [*times, ""], strict=True)]
    return TextTable(table.caption, [*table.heading, "seconds"], rows, table.bold)


def _means(
    results: Results, caption: str, columns: Sequence[tuple[str, str, Comparison]]
) -> TextTable:
    """A column for each (title, figure, comparison). The best of several methods is bold."""
    rows, bold = [[name] for name in (*results.methods, "items")], set()
    for column, (_, figure, comparison) in enumerate(columns, 1):
        summaries = comparison.summaries()
        for row, method in zip(rows, results.methods, strict=False):
            own = summaries.get(method)
            row.append(number_text(own.mean, figure) if own else NO_VALUE)
            if own and own.ci_high is not None:
                row[-1] += f" ± {number_text(own.ci_high - own.mean, figure)}"
        rows[-1].append(str(len(comparison.items)))
        means = {name: own.mean for name, own in summaries.items() if name not in BASELINES}
        if len(means) > 1:
            best = max(means.values())
            bold |= {(results.methods.index(m), column) for m in means if means[m] == best}
    if any(figure in ("sdr", "sir", "sar") for _, figure, _ in columns):
        caption += f" BSS Eval v3 ({', '.join(variants_of(results))})."
    return TextTable(
        caption, ["method", *(title for title, _, _ in columns)], rows, frozenset(bold)
    )


def _tests(results: Results, figure: str) -> TextTable:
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
    return TextTable(caption, ["better", "than", "by", "p, t-test", "p, Wilcoxon"], rows, names=2)
