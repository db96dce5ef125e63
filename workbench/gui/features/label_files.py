"""Hints and strips as Audacity label files."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QFileDialog

from workbench.document import labels
from workbench.document.files import safe_name
from workbench.document.fitting import Request
from workbench.gui.parts import Parts
from workbench.gui.widgets import choose_save_path
from workbench.methods.hints import Mark, Paint
from workbench.methods.method import Takes
from workbench.methods.pictures import Strip

_KINDS = "Labels (*.txt *.csv *.tsv);;All files (*)"


def install(parts: Parts) -> None:
    studio, add = parts.studio, partial(parts.commands.add, "Guide")

    def takes_labels() -> bool:
        return bool(studio.run and studio.run.method.takes & {Takes.MARKS, Takes.NOISE})

    def has_shapes() -> bool:
        return bool(studio.run and any(isinstance(h, Mark | Paint) for h in studio.run.hints))

    parts.commands.separate("Guide")
    add("Import hints from labels…", partial(_import, parts), enabled=takes_labels)
    add("Export hints as labels…", partial(_export_hints, parts), enabled=has_shapes)
    add(
        "Export the strip as labels…",
        partial(_export_strip, parts),
        enabled=lambda: studio.run and studio.run.heard.pictures.get(Strip),
    )


def _import(parts: Parts) -> None:
    run, folder = parts.studio.run, str(parts.studio.settings.folder())
    assert run
    name, _ = QFileDialog.getOpenFileName(parts.window, "Import hints", folder, _KINDS)
    if not name:
        return
    sources, hints = labels.read_hints(Path(name), run.sources, run.input.seconds, run.method)
    strangers = not {hint.source for hint in hints} & {source.id for source in run.sources}
    if strangers and not (run.hints or run.locked or run.method.sources):
        # The labels have sources of their own, and the present ones would only compete with them.
        sources, hints = labels.read_hints(Path(name), (), run.input.seconds, run.method)
        parts.fits.start(Request(run.method, run.parameters, run.input, run.span, sources, hints))
    else:
        new = tuple(hint for hint in hints if hint not in run.hints)
        parts.fits.refit("Import hints", replace(run, sources=sources, hints=run.hints + new))


def _choose(parts: Parts, what: str) -> Path | None:
    studio = parts.studio
    assert studio.recording
    suggestion = studio.settings.folder() / f"{safe_name(studio.recording.title)} {what}.txt"
    return choose_save_path(parts.window, f"Export {what}", suggestion, "Labels (*.txt)")


def _export_hints(parts: Parts) -> None:
    run = parts.studio.run
    if run and (path := _choose(parts, "hints")):
        labels.write_hints(path, run)
        parts.studio.notify(f"Saved {path.name}.", "done")


def _export_strip(parts: Parts) -> None:
    run = parts.studio.run
    if run and (path := _choose(parts, "labels")):
        labels.write_strips(path, run)
        parts.studio.notify(f"Saved {path.name}.", "done")
