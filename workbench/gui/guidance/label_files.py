"""Importing and exporting hints and strips as Audacity label files."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from workbench.document.fitting import Request
from workbench.document.io import labels
from workbench.document.run import Run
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
        return bool(app.run and app.run.method.takes & {Takes.MARKS, Takes.NOISE})

    def has_shapes() -> bool:
        return bool(app.run and hints_of(app.run.hints, Shape))

    def has_strip() -> bool:
        return bool(app.run and app.run.heard.pictures.get(Strip))

    context.commands.add_separator("guide")
    add(
        "guide.import", "Import hints from labels…", partial(_import, context), enabled=takes_labels
    )
    export = partial(export_labels, context, "hints", labels.write_hints)
    add("guide.export_hints", "Export hints as labels…", export, enabled=has_shapes)
    export = partial(export_labels, context, "labels", labels.write_strips)
    add("guide.export_strip", "Export the strip as labels…", export, enabled=has_strip)


def export_labels(
    context: WindowContext, what: str, write: Callable[[Path, Run], str | None]
) -> None:
    app, run = context.app, required(context.app.run)
    name = f"{run.recording.title} {what}.txt"
    save_file(app, context.window, f"Export {what}", name, "Labels", lambda path: write(path, run))


def _import(context: WindowContext) -> None:
    run = required(context.app.run)
    path = choose_file(context.window, "Import hints", context.app.settings.folder, _KINDS)
    if not path:
        return
    sources, hints = labels.read_hints(path, run.sources, run.input.seconds, run.method)
    all_new = not {hint.source for hint in hints} & {source.id for source in run.sources}
    if all_new and not (run.hints or run.locked or run.method.sources):
        # The labels name only new sources, with which the present ones would compete.
        sources, hints = labels.read_hints(path, (), run.input.seconds, run.method)
        context.fits.start(Request(run.method, run.parameters, run.input, run.span, sources, hints))
    else:
        new = tuple(hint for hint in hints if hint not in run.hints)
        context.fits.refit("Import hints", replace(run, sources=sources, hints=run.hints + new))
