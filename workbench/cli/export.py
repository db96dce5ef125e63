"""Write the stems of a session's current run."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from workbench.audio.encodings import ENCODINGS
from workbench.cli.options import add_output_options, add_span_option
from workbench.cli.output import report_notices, with_progress
from workbench.core.errors import WorkbenchError

if TYPE_CHECKING:
    from workbench.document.run import Run
    from workbench.document.state import SessionState


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("session", type=Path, metavar="SESSION")
    add_output_options(parser)
    parser.add_argument(
        "--remix", action="store_true", help="write remix.wav, with faders, mute and solo applied"
    )
    add_span_option(parser, "write only this part, in seconds")


def execute(options: argparse.Namespace) -> int:
    from workbench.document.fitting import span_in_frames
    from workbench.document.io.export import Export

    work, run = current_run(options.session)
    span = options.span and span_in_frames(run.input, *options.span)
    export = Export(run, options.out, ENCODINGS[options.format], remix=options.remix, span=span)
    export.check(work.all_recordings(), options.overwrite)
    exported = with_progress("Exporting", export.steps())
    report_notices(exported.notices)
    print(*exported.paths, sep="\n")
    return 0


def current_run(session: Path) -> tuple["SessionState", "Run"]:
    from workbench.document.session.file import open_session

    opened = with_progress("Opening", open_session(session))
    report_notices(opened.notices)
    work = opened.work
    # With a recording on show, its latest run is the one meant.
    run = work.run or next(reversed(work.children(work.current or 0)), None)
    if run is None:
        raise WorkbenchError(f"{session.name} shows no run. Run a method and save it.")
    return work, run
