"""Write the stems of a session's current version."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from workbench.cli.options import add_output_options, add_span_option
from workbench.cli.output import report_notices, with_progress
from workbench.core.errors import WorkbenchError
from workbench.document.export_settings import ExportSettings

if TYPE_CHECKING:
    from workbench.document.state import SessionState
    from workbench.document.version import Version


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("session", type=Path, metavar="SESSION")
    add_output_options(parser)
    parser.add_argument(
        "--remix", action="store_true", help="write remix.wav, with faders, mute and solo applied"
    )
    add_span_option(parser, "write only this part, in seconds")


def execute(options: argparse.Namespace) -> int:
    from workbench.document.edits.steps import span_in_frames
    from workbench.document.fitting import update
    from workbench.document.io.export import Export

    state, version = current_version(options.session)
    span = options.span and span_in_frames(version.recording, *options.span)
    version = with_progress("Bringing the steps up to date", update(version))
    export = Export(version, options.out, ExportSettings(options.format, options.remix), span)
    export.check(state.all_recordings(), options.overwrite)
    exported = with_progress("Exporting", export.steps())
    report_notices(exported.notices)
    print(*exported.paths, sep="\n")
    return 0


def current_version(session: Path) -> tuple["SessionState", "Version"]:
    from workbench.document.session.file import open_session

    opened = with_progress("Opening", open_session(session))
    report_notices(opened.notices)
    if opened.state.shown is None:
        raise WorkbenchError(f"{session.name} holds no recording.")
    return opened.state, opened.state.shown
