"""Score methods over a folder of items, each a folder with the files of its true sources."""

import argparse
import json
import os
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING

from workbench.cli.output import report_notices, with_progress
from workbench.core.errors import WorkbenchError

if TYPE_CHECKING:
    from workbench.evaluation.results import Results


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder", type=Path, metavar="FOLDER", help="with ITEM/SOURCE.wav, or MUSDB18 as it comes"
    )
    parser.add_argument(
        "--method",
        action="append",
        dest="wanted",
        default=[],
        metavar='"METHOD FLAGS"',
        help='a method with its flags of `workbench run`, as in "nmf --sources 4" (repeatable)',
    )
    parser.add_argument(
        "--recipe",
        action="append",
        dest="wanted",
        metavar="SESSION",
        help="a session whose steps are replayed (repeatable)",
    )
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help="write the stems, CSV, JSON, tables and a box plot"
    )
    parser.add_argument("--json", action="store_true", help="print a list of rows, not tables")
    parser.add_argument(
        "--stoi",
        action=argparse.BooleanOptionalAction,
        help="add STOI (default: for sources with names such as speech, clean or s1)",
    )
    parser.add_argument("--no-audio", action="store_true", help="write no stems to DIR")
    parser.add_argument(
        "--jobs", type=int, metavar="N", help="items to work on at once (default: one per core)"
    )
    parser.add_argument("--overwrite", action="store_true", help="reuse no earlier result")


def execute(options: argparse.Namespace) -> int:
    from workbench.document.plug_ins.finding import installed
    from workbench.evaluation.evaluator import Evaluator
    from workbench.evaluation.notes import notes_of
    from workbench.evaluation.tables import report

    report_notices(installed().notices)
    with redirect_stdout(sys.stderr):  # what a plug-in prints must not get into the JSON
        evaluator = Evaluator(
            options.folder,
            options.wanted,
            options.out,
            jobs=options.jobs,
            stoi=options.stoi,
            audio=not options.no_audio,
            overwrite=options.overwrite,
        )
        try:
            results = with_progress(f"{len(evaluator.jobs)} item(s)", evaluator.steps())
        except KeyboardInterrupt:
            again = "The same command" + ", without --overwrite," * options.overwrite
            report_notices([f"Interrupted. {again} does the rest."])
            raise
    runs, reused, failed = evaluator.counts
    report_notices(results.notices)
    if reused:
        report_notices([f"{reused} of {runs} runs were done before. --overwrite repeats them."])
    if options.json:
        report_notices(notes_of(results))
        print(json.dumps(results.as_rows(), indent=1))
    else:
        print(report(results, "text", ["sdr"]), end="")
    if options.out and results.figures:
        _save_plot(results, options.out)
    return 0 if not failed else 2 if failed == runs else 1


def _save_plot(results: "Results", out: Path) -> None:
    """A server may lack Qt's system libraries, and the scores must not fail with the plot."""
    from workbench.gui.app.display_check import require_display

    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    try:
        require_display()
    except WorkbenchError as error:
        report_notices([f"There is no box plot. {error}"])
        return
    from PySide6.QtWidgets import QApplication

    from workbench.gui.compare.evaluation_plot import save_overall_plot
    from workbench.gui.widgets import theme

    if QApplication.instance() is None:
        _application = QApplication(["workbench"])
        theme.apply("light")
    save_overall_plot(results, out)
