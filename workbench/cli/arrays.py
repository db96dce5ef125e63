"""Write a step's W, H, masks and costs, with their axes in Hz and seconds."""

import argparse
from pathlib import Path

from workbench.cli.export import current_version
from workbench.cli.options import add_span_option
from workbench.cli.output import with_progress
from workbench.core.errors import WorkbenchError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("session", type=Path, metavar="SESSION")
    parser.add_argument(
        "--out", type=Path, required=True, metavar="FILE", help="ending in .npz, .mat or .csv"
    )
    parser.add_argument(
        "--only",
        action="append",
        default=[],
        type=str.lower,
        metavar="w|h|masks|costs",
        help="write only this (repeatable; default: all that the step has)",
    )
    parser.add_argument(
        "--step", type=int, metavar="N", help="counted from 1 (default: the last that has arrays)"
    )
    add_span_option(parser, "write H and the masks only for these seconds")
    parser.add_argument("--overwrite", action="store_true", help="replace existing output")


def execute(options: argparse.Namespace) -> int:
    from workbench.document.edits.steps import span_in_frames
    from workbench.document.fitting import update
    from workbench.document.flow import Status
    from workbench.document.io.array_export import ArrayExport
    from workbench.document.io.files import refuse_recordings
    from workbench.document.step import Step
    from workbench.document.step_arrays import StepArrays

    state, version = current_version(options.session)
    span = options.span and span_in_frames(version.recording, *options.span)
    if options.step is not None and not 1 <= options.step <= len(version.steps):
        raise WorkbenchError(f"There is no step {options.step}. It has {len(version.steps)}.")
    version = with_progress("Bringing the steps up to date", update(version))
    steps = [version.steps[options.step - 1]] if options.step else version.steps
    found = [
        StepArrays(version, step, span)
        for step in steps
        if isinstance(step, Step) and (options.step or version.status(step) is Status.CURRENT)
    ]
    arrays = next((each for each in reversed(found) if each.available), None)
    if arrays is None:
        which = f"Step {options.step} has no" if options.step else "No step has"
        raise WorkbenchError(f"{which} W, H, masks or costs.")
    export = ArrayExport(arrays, options.out, options.only)
    refuse_recordings(export.paths, state.all_recordings())
    if not options.overwrite:
        export.refuse_existing("add --overwrite")
    print(*with_progress("Writing", export.steps()), sep="\n")
    return 0
