"""Write the sound of a session's current version."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from workbench.cli.export_options import add_export_options, export_changes
from workbench.cli.options import add_span_option
from workbench.cli.output import report_notices, with_progress
from workbench.core.errors import WorkbenchError

if TYPE_CHECKING:
    from workbench.document.state import SessionState
    from workbench.document.version import Version


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("session", type=Path, metavar="SESSION")
    add_export_options(parser, "{source}")
    add_span_option(parser, "write only this part, in seconds")
    parser.add_argument(
        "--run-commands", action="store_true", help="run the outside commands that are out of date"
    )


def execute(options: argparse.Namespace) -> int:
    from workbench.document.edits.steps import span_in_frames
    from workbench.document.export_settings import ExportSettings
    from workbench.document.fitting import update
    from workbench.document.io.export import Export
    from workbench.document.io.export_format import file_format
    from workbench.document.io.files import safe_name

    settings = ExportSettings(**export_changes(options))
    state, version = current_version(options.session)
    span = options.span and span_in_frames(version.recording, *options.span)
    asked = [step.id for step in version.steps if options.run_commands]
    if version.first_due(asked):
        file_format(version.recording, settings, span)  # which refuses what it cannot hold
        version = with_progress("Bringing the steps up to date", update(version, asked))
    version.require_commands_run("Add --run-commands.")
    export = Export(version, options.out, settings, span, safe_name(options.session.stem))
    export.check(state.all_recordings(), options.overwrite, [options.session])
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
