"""Build a MUSHRA-style listening test, or report on its results."""

import argparse
import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from workbench.cli.options import Files, add_span_option
from workbench.cli.output import report_error, report_notices, with_progress
from workbench.core.errors import WorkbenchError, explained

if TYPE_CHECKING:
    from workbench.listening.statistics import Report


def configure(parser: argparse.ArgumentParser) -> None:
    verbs = parser.add_subparsers(dest="verb", metavar="VERB", required=True)
    about = "Make one test file from FOLDER/ITEM/CONDITION.wav, one of them reference.wav, or "
    about += "from FOLDER/CONDITION/ITEM.wav. mixture.wav serves as an anchor."
    build = verbs.add_parser("build", help="make a test from folders", description=about)
    build.add_argument("folder", type=Path, metavar="FOLDER")
    build.add_argument("--out", type=Path, required=True, metavar="TEST", help="NAME.listening")
    build.add_argument("--title", help="what listeners see (default: the file's name)")
    add_span_option(build, "the seconds of each item to use (default: its loudest 12)")
    build.add_argument(
        "--without",
        nargs="+",
        default=[],
        metavar="NAME",
        help="conditions or anchors to leave out",
    )
    build.add_argument("--overwrite", action="store_true", help="replace an existing test")

    about = "Merge results files, webMUSHRA's CSV or folders of them, and print their statistics."
    report = verbs.add_parser("report", help="print the statistics of results", description=about)
    report.add_argument("results", action=Files, nargs="+", metavar="RESULTS")
    report.add_argument("--json", action="store_true", help="print one object")
    report.add_argument("--no-screening", action="store_true", help="screen nobody out")
    report.add_argument(
        "--exclude",
        nargs="+",
        action="extend",
        default=[],
        metavar="LISTENER",
        help="names or ids of listeners to leave out by hand",
    )
    report.add_argument("--csv", type=Path, metavar="FILE", help="also write every rating")
    report.add_argument("--overwrite", action="store_true", help="replace an existing CSV file")


def execute(options: argparse.Namespace) -> int:
    return (_build if options.verb == "build" else _report)(options)


def _make_way(path: Path, overwrite: bool) -> None:
    with explained(f"Cannot write {path}"):
        if path.is_dir():
            raise WorkbenchError(f"{path} is a folder. Give the name of a file.")
        if path.exists() and not overwrite:
            raise WorkbenchError(f"{path} exists. Add --overwrite to replace it.")
        path.parent.mkdir(parents=True, exist_ok=True)


def _build(options: argparse.Namespace) -> int:
    from workbench.listening.building import draft_from_folder
    from workbench.listening.formats import TEST_SUFFIX

    _make_way(options.out, options.overwrite)
    span = tuple(options.span) if options.span else None
    draft = with_progress("Checking", draft_from_folder(options.folder, span, options.without))
    report_notices(draft.log())
    test = with_progress("Writing", draft.write(options.out, options.title or options.out.stem))
    print(f"{test.path}: {len(test.items)} item(s) with {', '.join(draft.conditions)}")
    if test.path.suffix != TEST_SUFFIX:
        report_notices([f"Its name lacks {TEST_SUFFIX}, so dialogs list it under All files."])
    return 0


def _report(options: argparse.Namespace) -> int:
    from workbench.listening.merging import merge
    from workbench.listening.ratings import write_csv
    from workbench.listening.screening import listener_id
    from workbench.listening.statistics import analyse

    merged = with_progress("Reading", merge(options.results))
    if merged.refused and not merged.ratings:
        raise WorkbenchError("\n".join(merged.refused.values()))
    for refusal in merged.left_out:
        report_error(refusal)
    report_notices(merged.notes)
    if not merged.ratings:
        raise WorkbenchError(f"There are no ratings in {', '.join(map(str, options.results))} yet.")
    by_hand = {listener_id(merged.ratings, text) for text in options.exclude}
    steps = analyse(merged.ratings, not options.no_screening, exclude=by_hand)
    report = with_progress("Testing", steps)
    if not report.conditions and len(by_hand) < len(report.listeners):
        report_notices(["Every listener is screened out. --no-screening keeps them."])
    if options.csv:
        _make_way(options.csv, options.overwrite)
        merged.refuse_overwrite(options.csv)
        write_csv(options.csv, merged.ratings)
    content = asdict(report) | {"notes": [*merged.left_out, *merged.notes]}
    print(json.dumps(content, indent=1) if options.json else _text(report))
    return 1 if merged.refused else 0


def _text(report: "Report") -> str:
    lines = [report.headline, *report.remarks]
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
    return "\n".join(lines)


def _table(heading: Sequence[str], rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(heading, *rows, strict=True)]
    lines = [
        "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])])
        for row in (heading, *rows)
    ]
    return ["", *lines] if rows else []
