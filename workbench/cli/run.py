"""Separate files: each gets a folder with its stems and its session."""

import argparse
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from workbench.cli.channel_options import add_channel_options
from workbench.cli.export import current_version
from workbench.cli.export_options import add_export_options, export_changes
from workbench.cli.options import Files, add_span_option
from workbench.cli.output import report_error, report_notices, report_result, with_progress
from workbench.core.errors import WorkbenchError
from workbench.core.steps import relay
from workbench.document.batch.method_options import add_method_options, parameters_of
from workbench.document.plug_ins.finding import installed
from workbench.document.plug_ins.methods import find_method
from workbench.document.session.format import SUFFIX
from workbench.methods import METHODS

if TYPE_CHECKING:
    from workbench.document.batch.file_job import BatchOptions, FileJob
    from workbench.document.batch.queue import Batch
    from workbench.document.edits.steps import Request
    from workbench.document.version import Version

RECIPE = "recipe"  # stands in for the method in `run --recipe`


class _MethodParser(argparse.ArgumentParser):
    """It gets its flags only once it is chosen, so no other method's plug-in has to load."""

    complete: Callable[[argparse.ArgumentParser], None] | None = None

    def parse_known_args(self, *arguments: Any, **keywords: Any) -> Any:
        if self.complete:
            self.complete(self)
        return super().parse_known_args(*arguments, **keywords)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = (
        "workbench run METHOD FILE... --out DIR\n"
        "       workbench run METHOD SESSION --out DIR [--on SOURCE]\n"
        "       workbench run --recipe SESSION FILE... --out DIR"
    )
    methods = parser.add_subparsers(
        dest="method",
        metavar="METHOD",
        required=True,
        prog="workbench run",
        parser_class=_MethodParser,
    )
    plug_ins = installed()
    report_notices(plug_ins.notices)
    jobs = {each.name: each.job for each in METHODS} | dict.fromkeys(plug_ins.origins, "a plug-in")
    for name, job in jobs.items():
        methods.add_parser(name, help=job).complete = partial(_add_options_of, name)
    own = methods.add_parser(RECIPE, prog="workbench run")
    own.add_argument(
        "--recipe",
        type=Path,
        required=True,
        metavar="SESSION",
        help="replay its current version's steps, and its export settings",
    )
    _add_batch_options(own)


def _add_options_of(name: str, parser: argparse.ArgumentParser) -> None:
    method = find_method(name)
    parser.description = method.summary
    _add_batch_options(parser)
    add_span_option(parser, "separate only this part, in seconds; the stems keep the full length")
    parser.add_argument(
        "--on",
        metavar="SOURCE",
        help="the source of a SESSION to work on (default: the one last cleaned)",
    )
    add_method_options(parser, method)


def _add_batch_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files", action=Files, nargs="+", metavar="FILE", help="a file, a folder or a session"
    )
    parser.add_argument(
        "--recursive", action="store_true", help="read subfolders too, and mirror them under DIR"
    )
    add_export_options(parser, "{name}/{source}")
    parser.add_argument("--jobs", type=int, default=1, metavar="N", help="files to work on at once")
    add_channel_options(parser)


def execute(options: argparse.Namespace) -> int:
    from workbench.document.batch.queue import Batch
    from workbench.document.io.audio_files import find_audio

    sessions = [path for path in options.files if path.suffix.lower() == SUFFIX]
    if sessions and (len(sessions) < len(options.files) or options.method == RECIPE):
        raise WorkbenchError(
            f"{sessions[0].name} is a session. Give one method, and sessions only."
        )
    found = find_audio(options.files, options.recursive, options.out, "--recursive")
    report_notices(found.notices)
    shared = (
        _recipe_options(options)
        if options.method == RECIPE
        else _method_options(options, bool(sessions))
    )
    shared = replace(
        shared, overwrite=options.overwrite, channels=options.channels, track=options.track
    )
    batch = Batch(found.files, shared, options.as_channels, found.subfolders)
    try:
        _run(batch, options.jobs)
    except KeyboardInterrupt:
        report_notices([f"Interrupted: {batch.summary()} The same command does the rest."])
        raise
    failed = [job.files[0].name for job in batch.jobs if job.state == "failed"]
    if len(batch.jobs) > 1:
        report_notices([batch.summary() + (f" Failed: {', '.join(failed)}" if failed else "")])
    return 0 if not failed else 2 if len(failed) == len(batch.jobs) else 1


def _recipe_options(options: argparse.Namespace) -> "BatchOptions":
    from workbench.document.batch.file_job import BatchOptions
    from workbench.document.batch.recipe import recipe_of

    state, version = current_version(options.recipe)
    recipe = recipe_of(version, state.export, export_changes(options))
    report_notices(recipe.notices)
    return BatchOptions(replace(recipe, inputs=(*recipe.inputs, options.recipe)), options.out)


def _method_options(options: argparse.Namespace, on_sessions: bool) -> "BatchOptions":
    from workbench.document.batch.file_job import BatchOptions
    from workbench.document.batch.inputs import Inputs
    from workbench.document.export_settings import ExportSettings

    method, changes = find_method(options.method), export_changes(options)
    export = ExportSettings(**changes) if changes else None
    if options.on and not on_sessions:
        raise WorkbenchError("--on names a source of a session, and a file has none yet.")
    parameters = parameters_of(method, options)
    inputs = Inputs(method, options, with_progress, report_notices)
    recipe = replace(inputs.recipe(parameters, options.span), export=export)
    if not on_sessions:
        if export:
            export.require_among(recipe.stem_names, method)
        return BatchOptions(recipe, options.out)

    def request(version: "Version") -> "Request":
        return replace(
            inputs.request(version.recording, parameters, options.span),
            source=version.source_called(options.on).id if options.on else None,
            channels=tuple(options.channels),
        )

    job = [recipe.fingerprint(), options.on]
    return BatchOptions(replace(recipe, fingerprint=lambda: job), options.out, request=request)


def _run(batch: "Batch", at_once: int) -> None:
    """Report each job as soon as it and those before it have ended."""
    unreported = list(batch.jobs)

    def report_ended(fraction: float) -> float:
        while unreported and unreported[0].state not in ("waiting", "running"):
            _report(unreported.pop(0))
        return fraction

    title = batch.jobs[0].files[0].name if len(batch.jobs) == 1 else f"{len(batch.jobs)} files"
    with_progress(title, relay(batch.steps(at_once), report_ended))
    report_ended(1)


def _report(job: "FileJob") -> None:
    name = job.files[0].name
    messages = [text if name in text else f"{name}: {text}" for text in job.messages]
    if job.state == "skipped":
        messages.append(f"{name} was skipped: {job.folder} already holds this job.")
    failure = messages.pop() if job.state == "failed" else None
    report_notices(messages)
    if failure:
        report_error(failure)
    for path in job.written:
        report_result(path)
