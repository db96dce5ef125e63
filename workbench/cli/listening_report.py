"""The report on a listening test's results, as text or JSON."""

import json
from collections.abc import Sequence
from dataclasses import asdict

from workbench.listening.abx_scores import AbxScore, pooled
from workbench.listening.briefing import QUALITY
from workbench.listening.merging import MergedRatings
from workbench.listening.screening import listener_title
from workbench.listening.statistics import Report


def report_json(merged: MergedRatings, report: Report, abx: Sequence[AbxScore]) -> str:
    keys = "listener", "name", "item", "pair", "correct", "trials", "p"
    content = asdict(report) | {
        "attributes": merged.attributes,
        "answers": merged.answers,
        "abx": [{key: getattr(score, key) for key in keys} for score in abx],
        "abx_pooled": list(map(asdict, pooled(abx))),
        "notes": [*merged.left_out, *merged.notes],
    }
    return json.dumps(content, indent=1)


def report_text(merged: MergedRatings, report: Report, abx: Sequence[AbxScore]) -> str:
    questions, rows = merged.answer_table()
    lines = _ratings(merged, report) if merged.ratings else []
    lines += [*_abx(abx), *_table(("listener", *questions), rows, 1 + len(questions))]
    return "\n".join(map(_printable, lines)).lstrip("\n")


def _ratings(merged: MergedRatings, report: Report) -> list[str]:
    lines = [report.headline, *report.remarks]
    if merged.attributes != [QUALITY]:
        lines.append(f"Rated: {'; '.join(merged.attributes)}")
    conditions = [
        (name, str(s.n), f"{s.median:.1f}", f"{s.mean:.1f}", s.interval_text)
        for name, s in report.conditions.items()
    ]
    lines += _table(("condition", "ratings", "median", "mean", "95% interval"), conditions)
    pairs = [
        (f"{p.a} - {p.b}", f"{p.difference:.1f}", f"{p.p_t_holm:.3g}", f"{p.p_wilcoxon_holm:.3g}")
        for p in report.pairs
    ]
    lines += _table(("pair", "difference", "p, t-test", "p, Wilcoxon"), pairs)
    if pairs:
        lines.append("Paired by listener, two-sided, with Holm's correction.")
    return lines


def _abx(scores: Sequence[AbxScore]) -> list[str]:
    by_item = [
        (s.item, " / ".join(s.pair), str(s.listeners), f"{s.correct} of {s.trials}", f"{s.p:.3g}")
        for s in pooled(scores)
    ]
    own = [(listener_title(s), s.item, f"{s.correct} of {s.trials}", f"{s.p:.3g}") for s in scores]
    lines = _table(("item", "ABX of", "listeners", "correct", "p"), by_item, 2)
    lines += _table(("listener", "item", "correct", "p"), sorted(own), 2)
    return [*lines, "Exact one-sided binomial tests, each uncorrected."] if scores else []


def _table(heading: Sequence[str], rows: Sequence[Sequence[str]], texts: int = 1) -> list[str]:
    """The first `texts` columns are aligned left, and the numbers after them right."""
    widths = [max(map(len, column)) for column in zip(heading, *rows, strict=True)]
    lines = [
        "  ".join(
            cell.ljust(width) if index < texts else cell.rjust(width)
            for index, (cell, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in (heading, *rows)
    ]
    return ["", *lines] if rows else []


def _printable(line: str) -> str:
    """Listeners wrote some of it, and a terminal would obey their control characters."""
    return "".join(each if each.isprintable() else " " for each in line)
