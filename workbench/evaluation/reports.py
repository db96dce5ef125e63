"""The files that an evaluation writes beside its stems."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

from workbench.core.errors import explained
from workbench.document.io.csv_file import write_rows
from workbench.document.io.files import replacing
from workbench.evaluation.results import Results
from workbench.evaluation.statistics import compare
from workbench.evaluation.tables import ALL, report

PLOT = "box-plot.svg"  # drawing needs Qt, so the command and the window write this one
REPORTS = "scores.json", "scores.csv", "means.csv", "tests.csv", "tables.md", "tables.tex"
_MEANS = "figure", "source", "method", "n", "mean", "ci_low", "ci_high", "median"
_TESTS = (
    "figure", "source", "better", "worse", "n", "difference", "ci_low", "ci_high", "p_t",
    "p_wilcoxon",
)  # fmt: skip


def means_of(results: Results) -> list[dict[str, Any]]:
    return [
        {"figure": figure, "source": source or ALL, "method": method}
        | {key: getattr(summary, key) for key in _MEANS[3:]}
        for figure, source in _parts(results)
        for method, summary in compare(results, figure, source).summaries().items()
    ]


def tests_of(results: Results) -> list[dict[str, Any]]:
    return [
        {"figure": figure, "source": source or ALL, **asdict(difference)}
        for figure, source in _parts(results)
        for difference in compare(results, figure, source).differences()
    ]


def write_reports(results: Results, out: Path) -> None:
    as_json, scores, means, tests, markdown, latex = (out / name for name in REPORTS)
    rows = results.as_rows()
    texts = {
        as_json: json.dumps(rows, indent=1),
        markdown: report(results, "markdown", results.figures),
        latex: "% Needs \\usepackage{booktabs}.\n" + report(results, "latex", results.figures),
    }
    for path, text in texts.items():
        with explained(f"Cannot write {path}"), replacing(path) as file:
            file.write(text.encode(errors="backslashreplace"))
    rows = [row | {"stems": own.stems} for row, own in zip(rows, results.rows, strict=True)]
    columns = [*(key for key in rows[0] if key != "missing"), "missing"]
    tables = (scores, columns, rows), (means, _MEANS, means_of(results))
    for path, keys, content in (*tables, (tests, _TESTS, tests_of(results))):
        write_rows(path, keys, ([row.get(key) for key in keys] for row in content))


def _parts(results: Results) -> Iterator[tuple[str, str | None]]:
    return ((figure, source) for figure in results.figures for source in (*results.itemised, None))
