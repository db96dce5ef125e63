"""Build a listening test, or report on its results."""

import argparse
import json
import os
from pathlib import Path
from typing import TYPE_CHECKING

from workbench.cli.options import Files, add_span_option
from workbench.cli.output import report_error, report_notices, with_progress
from workbench.core.errors import WorkbenchError, explained
from workbench.listening.briefing import ATTRIBUTES, QUALITY, Briefing, typed_briefing
from workbench.listening.formats import DEFAULT_TRIALS, TEST_SUFFIX, is_page

if TYPE_CHECKING:
    from workbench.listening.draft import Draft


def configure(parser: argparse.ArgumentParser) -> None:
    verbs = parser.add_subparsers(dest="verb", metavar="VERB", required=True)
    about = "Make one test file from FOLDER/ITEM/CONDITION.wav, one of them reference.wav, or "
    about += "from FOLDER/CONDITION/ITEM.wav. mixture.wav serves as an anchor."
    build = verbs.add_parser("build", help="make a test from folders", description=about)
    build.add_argument("folder", type=Path, metavar="FOLDER")
    help = "NAME.html for a web page, or NAME.listening for this program"
    build.add_argument("--out", type=Path, required=True, metavar="TEST", help=help)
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
    build.add_argument("--verbose", action="store_true", help="list what is done to each sound")
    _add_briefing_options(build)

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


def _add_briefing_options(build: argparse.ArgumentParser) -> None:
    add = build.add_argument_group("what listeners read and do").add_argument
    add("--instructions", default="", metavar="TEXT", help="for the first page; or a text file")
    add("--consent", default="", metavar="TEXT", help="what they must agree to; or a text file")
    help = "asked before the test; repeatable. 'Age *' needs an answer, and 'You use | headphones "
    help += "| speakers' offers choices"
    add("--question", action="append", default=[], metavar="TEXT", help=help)
    help = f"what to rate: {', '.join(ATTRIBUTES)}, or your own sentence (default: {QUALITY})"
    add("--attribute", default=QUALITY, metavar="TEXT", help=help)
    help = "the scale's five labels from worst to best, or its ends: 'Dull | Bright'"
    add("--scale", default="", metavar="LABELS", help=help)
    help = "an ABX test of these two conditions, in place of rating; one can be reference"
    add("--abx", nargs=2, metavar=("A", "B"), help=help)
    add("--trials", type=int, metavar="N", help=f"of ABX on each item (default: {DEFAULT_TRIALS})")


def execute(options: argparse.Namespace) -> int:
    return (_build if options.verb == "build" else _report)(options)


def _make_way(path: Path, overwrite: bool) -> None:
    with explained(f"Cannot write {path}"):
        if path.is_dir():
            raise WorkbenchError(f"{path} is a folder. Give the name of a file.")
        if path.exists() and not overwrite:
            raise WorkbenchError(f"{path} exists. Add --overwrite to replace it.")
        path.parent.mkdir(parents=True, exist_ok=True)


def _text_or_file(value: str) -> str:
    """A name that ends like a text file's must exist, or a typo would be shown to listeners."""
    if not (os.path.isfile(value) or value.lower().endswith((".txt", ".md"))):  # noqa: PTH113
        return value
    with explained(f"Cannot read {value}"):
        data = Path(value).read_bytes()
    try:
        return "\n".join(data.decode(json.detect_encoding(data)).splitlines())
    except UnicodeDecodeError as error:
        raise WorkbenchError(f"{value} is not plain text in UTF-8. Save it as that.") from error


def _briefing(options: argparse.Namespace) -> Briefing:
    if options.abx and (options.scale or options.attribute != QUALITY):
        raise WorkbenchError("ABX has nothing to rate, so it takes no --attribute or --scale.")
    if options.trials is not None and not options.abx:
        raise WorkbenchError("--trials goes with --abx.")
    instructions, consent = map(_text_or_file, (options.instructions, options.consent))
    return typed_briefing(instructions, consent, options.question, options.attribute, options.scale)


def _build(options: argparse.Namespace) -> int:
    from workbench.listening.building import draft_from_folder

    briefing, path = _briefing(options), options.out
    _make_way(path, options.overwrite)
    span = tuple(options.span) if options.span else None
    draft = with_progress("Checking", draft_from_folder(options.folder, span, options.without))
    if options.abx:
        a, b = options.abx
        draft = draft.as_abx(a, b, DEFAULT_TRIALS if options.trials is None else options.trials)
    checks = draft.log() if options.verbose else [*_summary(draft), *draft.warnings()]
    report_notices([*checks, *draft.warnings_for(briefing)])
    test = with_progress("Writing", draft.write(path, options.title or path.stem, briefing))
    print(f"{path}: {len(test.items)} item(s) with {', '.join(draft.conditions)}")
    if is_page(path):
        size = f"The page takes {path.stat().st_size / 1e6:,.1f} MB."
        report_notices([f"{size} Listeners open it in a browser and send back the file it gives."])
    elif path.suffix != TEST_SUFFIX:
        report_notices([f"Its name lacks {TEST_SUFFIX}, so dialogs list it under All files."])
    return 0


def _summary(draft: "Draft") -> list[str]:
    """What was done to whole items, and one line for all the corrections of single sounds."""
    lines = [f"{item.name}: {note}" for item in draft.items for note in item.notes]
    checks = [check for item in draft.items for check in item.checks]
    if corrected := sum(bool(check.corrections) for check in checks):
        count = f"{corrected} of {len(checks)} sounds"
        lines.append(f"Level, timing or format were matched in {count}. --verbose lists each.")
    return lines


def _report(options: argparse.Namespace) -> int:
    from workbench.cli.listening_report import report_json, report_text
    from workbench.listening.merging import merge
    from workbench.listening.screening import listener_id
    from workbench.listening.statistics import analyse

    merged = with_progress("Reading", merge(options.results))
    if merged.refused and not merged.results:
        raise WorkbenchError("\n".join(merged.refused.values()))
    for refusal in merged.left_out:
        report_error(refusal)
    report_notices(merged.notes)
    if not merged.results:
        raise WorkbenchError(f"There are no ratings in {', '.join(map(str, options.results))} yet.")
    by_hand = {listener_id(merged.results, text) for text in options.exclude}
    steps = analyse(merged.ratings, not options.no_screening, exclude=by_hand)
    report = with_progress("Testing", steps)
    if not report.conditions and len(by_hand) < len(report.listeners):
        report_notices(["Every listener is screened out. --no-screening keeps them."])
    if options.csv:
        _make_way(options.csv, options.overwrite)
        merged.export(options.csv)
    abx = [score for score in merged.abx if score.listener not in by_hand]
    print((report_json if options.json else report_text)(merged, report, abx))
    return 1 if merged.refused else 0
