"""`workbench run METHOD SESSION`: one more step, then all the sources and the new session."""

import argparse
from dataclasses import replace
from pathlib import Path

from workbench.cli.export import current_version
from workbench.cli.inputs import Inputs
from workbench.cli.output import report_notices, report_result, with_progress
from workbench.core.errors import WorkbenchError
from workbench.document.edits.steps import add_step
from workbench.document.export_settings import ExportSettings
from workbench.document.fitting import fit_notes, update
from workbench.document.io.export import Export
from workbench.document.session.file import save_session
from workbench.methods.parameters import Parameters


def run_on_session(
    session: Path, inputs: Inputs, parameters: Parameters, options: argparse.Namespace
) -> None:
    """It writes to DIR/<name>/, as a run on a file does. With --overwrite that may be in place."""
    if options.track or options.as_channels:
        raise WorkbenchError(
            f"{session.name} has its audio already. Leave out --track and --as-channels."
        )
    folder = options.out / session.stem
    saved = folder / session.name
    if saved.exists() and not options.overwrite:
        raise WorkbenchError(f"{saved} exists. Use --overwrite to replace it.")
    state, version = current_version(session)
    version = with_progress("Bringing the steps up to date", update(version))
    request = replace(
        inputs.request(version.recording, parameters, options.span),
        source=version.source_called(options.on).id if options.on else None,
        channels=tuple(options.channels),
    )
    version = with_progress(session.name, update(add_step(version, request)))
    report_notices(fit_notes(version.steps[-1:]))
    state = state.replacing(version)
    export = Export(version, folder, ExportSettings(options.format))
    export.check(state.all_recordings(), options.overwrite, inputs.paths)
    exported = with_progress("Exporting", export.steps())
    with_progress("Saving", save_session(state, saved))
    report_notices(exported.notices)
    for path in (*exported.paths, saved):
        report_result(path)
