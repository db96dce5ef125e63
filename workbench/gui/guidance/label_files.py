"""Hints and strips as Audacity label files."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QFileDialog

from workbench.document.fitting import Request
from workbench.document.io import labels
from workbench.document.io.files import safe_name
from workbench.gui.app.context import WindowContext
from workbench.gui.widgets.controls import choose_save_path
from workbench.methods.hints import Shape, hints_of
from workbench.methods.method import Takes
from workbench.methods.pictures import Strip

_KINDS = "Labels (*.txt *.csv *.tsv);;All files (*)"


def install(context: WindowContext) -> None:
    app, add = context.app, partial(context.commands.add, "Guide")

    def takes_labels() -> bool:
        return bool(app.run and app.run.method.takes & {Takes.MARKS, Takes.NOISE})

    def has_shapes() -> bool:
        return bool(app.run and hints_of(app.run.hints, Shape))

    context.commands.separate("Guide")
    add("Import hints from labels…", partial(_import, context), enabled=takes_labels)
    add("Export hints as labels…", partial(_export_hints, context), enabled=has_shapes)
    add(
        "Export the strip as labels…",
        partial(_export_strip, context),
        enabled=lambda: app.run and app.run.heard.pictures.get(Strip),
    )


def _import(context: WindowContext) -> None:
    run, folder = context.app.run, str(context.app.settings.folder())
    assert run
    name, _ = QFileDialog.getOpenFileName(context.window, "Import hints", folder, _KINDS)
    if not name:
        return
    sources, hints = labels.read_hints(Path(name), run.sources, run.input.seconds, run.method)
    strangers = not {hint.source for hint in hints} & {source.id for source in run.sources}
    if strangers and not (run.hints or run.locked or run.method.sources):
        # The labels have sources of their own, and the present ones would only compete with them.
        sources, hints = labels.read_hints(Path(name), (), run.input.seconds, run.method)
        context.fits.start(Request(run.method, run.parameters, run.input, run.span, sources, hints))
    else:
        new = tuple(hint for hint in hints if hint not in run.hints)
        context.fits.refit("Import hints", replace(run, sources=sources, hints=run.hints + new))


def _choose(context: WindowContext, what: str) -> Path | None:
    app = context.app
    assert app.recording
    suggestion = app.settings.folder() / f"{safe_name(app.recording.title)} {what}.txt"
    return choose_save_path(context.window, f"Export {what}", suggestion, "Labels (*.txt)")


def _export_hints(context: WindowContext) -> None:
    run = context.app.run
    if run and (path := _choose(context, "hints")):
        labels.write_hints(path, run)
        context.app.notify(f"Saved {path.name}.", "done")


def _export_strip(context: WindowContext) -> None:
    run = context.app.run
    if run and (path := _choose(context, "labels")):
        labels.write_strips(path, run)
        context.app.notify(f"Saved {path.name}.", "done")
