"""Importing and exporting hints and strips as Audacity label files."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from workbench.document.edits.steps import Request, add_hints, add_step, remove_step, reorder_step
from workbench.document.io import labels
from workbench.document.step import Step
from workbench.document.version import Version
from workbench.gui.app.context import WindowContext
from workbench.gui.app.file_actions import save_file
from workbench.gui.app.state import required
from workbench.gui.widgets.files import choose_file
from workbench.methods.hints import Shape, hints_of
from workbench.methods.method import Takes
from workbench.methods.pictures import Strip

_KINDS = "Labels (*.txt *.csv *.tsv);;All files (*)"


def install(context: WindowContext) -> None:
    app, add = context.app, context.commands.add

    def takes_labels() -> bool:
        return bool(app.fitted and app.fitted.method.takes & {Takes.MARKS, Takes.NOISE})

    def has_shapes() -> bool:
        return bool(app.fitted and hints_of(app.fitted.hints, Shape))

    def has_strip() -> bool:
        return bool(app.fitted and required(app.fitted.result).pictures.get(Strip))

    context.commands.add_separator("guide")
    add(
        "guide.import", "Import hints from labels…", partial(_import, context), enabled=takes_labels
    )
    export = partial(export_labels, context, "hints", labels.write_hints)
    add("guide.export_hints", "Export hints as labels…", export, enabled=has_shapes)
    export = partial(export_labels, context, "labels", labels.write_strips)
    add("guide.export_strip", "Export the strip as labels…", export, enabled=has_strip)


def export_labels(
    context: WindowContext, what: str, write: Callable[[Path, Version, Step], str | None]
) -> None:
    app, version, step = context.app, required(context.app.version), required(context.app.fitted)
    name, title = f"{version.recording.title} {what}.txt", f"Export {what}"
    save_file(app, context.window, title, name, "Labels", lambda path: write(path, version, step))


def _import(context: WindowContext) -> None:
    path = choose_file(context.window, "Import hints", context.app.settings.folder, _KINDS)
    version, step = context.app.version, context.app.fitted
    if not (path and version and step):
        return
    known, seconds = version.hint_sources(step), version.recording.seconds
    sources, hints = labels.read_hints(path, known, seconds, step.method)
    all_new = not {hint.source for hint in hints} & {source.id for source in known}
    if all_new and not (step.hints or step.locked or step.method.sources):
        # The labels name only new sources, with which the present ones would compete.
        named, hints = labels.read_hints(path, (), seconds, step.method)
        where = step.source, step.span, step.channels
        place, request = (
            version.place_of(step.id),
            Request(step.method, step.parameters, *where, hints, named),
        )
        version = add_step(remove_step(version, step.id), request)
        step_id = version.steps[-1].id
        context.fits.request("Import hints", reorder_step(version, step_id, place), step_id)
    else:
        version = add_hints(version, step.id, hints, [s for s in sources if s not in known])
        context.fits.request("Import hints", version, step.id)
