"""Repairs: their menu, their waveform and histogram, and the offer to declip a new recording."""

import math
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QMenu

from workbench.core.errors import WorkbenchError
from workbench.core.restoration.clipping import Survey, survey
from workbench.document.files import safe_name
from workbench.document.fitting import Request
from workbench.document.recording import Recording
from workbench.document.repairs import restored_stem, write_repairs
from workbench.document.run import Run
from workbench.gui.features.examples import give_take
from workbench.gui.panels.repair_panel import RepairPanel
from workbench.gui.parts import Parts
from workbench.gui.review import Review
from workbench.gui.viewers.box_tool import TOOL, BoxTool
from workbench.gui.viewers.clip_histogram import ClipHistogramView
from workbench.gui.viewers.waveform import Waveform
from workbench.gui.widgets import action_button, choose_save_path, column, holding, label
from workbench.methods import method_named
from workbench.methods.method import Method
from workbench.methods.repair_pictures import ClipHistogram
from workbench.methods.repairs import DECLIP, EXTEND_BAND, HEAL, REPAIRS

_ARROWS = {Qt.Key.Key_Right: 1, Qt.Key.Key_Down: 1, Qt.Key.Key_Left: -1, Qt.Key.Key_Up: -1}


def install(parts: Parts) -> None:
    studio, stage = parts.studio, parts.stage
    review = Review(studio, parts.monitor, parts.fits)
    then = _add_commands(parts, review)
    waveform = Waveform(studio, parts.monitor, review, stage.spectrogram)
    panel = RepairPanel(studio, review, parts.commands, waveform, then)
    stage.add_below(panel)
    stage.added.append(waveform)
    _share_height(parts, review, panel)
    stage.spectrogram.reshaped.connect(waveform.invalidate)
    stage.spectrogram.layers.append(BoxTool(stage.spectrogram, stage.looks, review))
    help = "Draw a box on the spectrogram to repair it from its surroundings"
    parts.add_tool(TOOL, "H", "bandage", help, lambda: studio.is_ready, menu="Repair")

    histogram = ClipHistogramView(studio, review)
    remark = label("", "dim", wrap=True)
    levels = holding(column(label("Clip levels", "heading"), histogram, remark))
    parts.sources.footer.addWidget(levels)

    def show_levels() -> None:
        shown = studio.pictures.get(ClipHistogram)
        levels.setVisible(bool(shown))
        remark.setText(_remark(shown) if shown else "")
        remark.setVisible(bool(remark.text()))

    studio.changed.connect(show_levels)
    panel.channels_chosen.connect(waveform.show_channels)
    panel.channels_chosen.connect(histogram.show_channels)

    def arrow(event: QKeyEvent) -> bool:
        direction = _ARROWS.get(Qt.Key(event.key())) if review.repairs is not None else None
        if direction:
            review.step(direction)
        return bool(direction)

    parts.key_handlers.insert(0, arrow)
    review.changed.connect(parts.commands.refresh)
    parts.filing.opened.connect(partial(_look_for_clipping, parts))
    _chain_repairs(parts)
    _show_restored(parts)
    _serve_bands(parts)


def _remark(histogram: ClipHistogram) -> str:
    """What the histogram and its handles cannot show."""
    sides = np.ndindex(histogram.levels.shape)
    if cuts := " and ".join(f"{hertz} Hz" for hertz in histogram.low_cuts):
        return f"These were the levels before a low cut at {cuts}, which has spread their spikes."
    if any(len(histogram.extent(*side)) > 1 for side in sides):
        return "The level changes over time, as the waveform shows. Dragging sets one for all."
    return ""


def _share_height(parts: Parts, review: Review, panel: RepairPanel) -> None:
    """Samples are judged on the waveform and bands on the spectrogram, so that one gets more."""
    splitter, given = parts.stage.picture, 0

    def follow() -> None:
        nonlocal given
        run = parts.studio.run
        share = 3300 if run and run.method in (EXTEND_BAND, HEAL) else 5500
        if review.repairs is not None and share != given:
            sizes, given = splitter.sizes(), share
            sizes[0], sizes[splitter.indexOf(panel)] = 10_000 - share, share
            splitter.setSizes(sizes)

    review.changed.connect(follow)


def _add_commands(parts: Parts, review: Review) -> QMenu:
    """Returns the menu of what can follow a repair."""
    studio, bar = parts.studio, parts.window.menuBar()
    menu = parts.commands.menus["Repair"] = QMenu("Re&pair", bar)
    bar.insertMenu(parts.commands.menus["Help"].menuAction(), menu)
    add = partial(parts.commands.add, menu)

    def any_repairs() -> bool:
        return bool(review.repairs)

    add("Next repair (→)", partial(review.step, 1), icon="chevron-right", enabled=any_repairs)
    add("Previous repair (←)", partial(review.step, -1), icon="chevron-left", enabled=any_repairs)
    add(
        "Reject or accept the repair",
        review.toggle,
        keys=("Del", "Backspace"),
        help="Leave the current repair undone, or have it back",
        enabled=lambda: review.index is not None,
    )
    add(
        "Repair the selection",
        review.add_selection,
        keys="R",
        help="Repair the selected span: drag across the damage first",
        enabled=lambda: studio.selection and studio.is_ready,
    )
    add(
        "Hear only the difference",
        review.hear_difference,
        keys="D",
        help="Hear only what the repair changes",
        enabled=lambda: review.repairs is not None,
        checked=lambda: review.hearing_difference,
    )
    menu.addSeparator()
    then = menu.addMenu("Go on from the restored audio")
    for method in REPAIRS:
        then.addAction(method.job, partial(_go_on, parts, method))
    then.addSeparator()
    then.addAction("Separate it", partial(_go_on, parts, None))
    parts.commands.on_refresh(lambda: then.setEnabled(review.repairs is not None))
    add(
        "Export repairs as labels…",
        partial(_export, parts),
        icon="tag-arrow-down-outline",
        enabled=any_repairs,
    )
    return then


def _go_on(parts: Parts, method: Method[Any] | None) -> None:
    assert parts.studio.run
    stem = restored_stem(parts.studio.run)
    if method:
        parts.fits.start(Request(method, method.parameters(), stem))
    else:
        parts.studio.stage(stem)
        parts.method_panel.choose_method("nmf")


def _chain_repairs(parts: Parts) -> None:
    """With one repair on show, running another continues from it rather than starting again."""
    studio, panel, note = parts.studio, parts.method_panel, label("", wrap=True)

    def earlier() -> Run | None:
        run, method = studio.run, method_named(panel.methods.value())
        follows = run and run.method is not method and run.method in REPAIRS and method in REPAIRS
        return run if follows else None

    def amend(request: Request) -> Request:
        run = earlier()
        return replace(request, input=restored_stem(run), sources=(), hints=()) if run else request

    def explain() -> None:
        run = earlier()
        note.setText(f"Runs on the audio that {run.method.algorithm} restored." if run else "")
        note.setVisible(run is not None)
        panel.fit_height()

    panel.extras.addWidget(note)
    panel.amendments.insert(0, amend)
    panel.method_changed.connect(explain)
    studio.changed.connect(explain)


def _show_restored(parts: Parts) -> None:
    """The input's spectrogram still has the damage, so a new repair brings up its own."""
    studio, seen = parts.studio, set[int]()

    def follow() -> None:
        if studio.run and studio.run.method in REPAIRS and studio.run.id not in seen:
            seen.add(studio.run.id)
            parts.stage.looks.set(shown="Restored")

    studio.changed.connect(follow)


def _serve_bands(parts: Parts) -> None:
    """A rebuilt band takes an example."""
    studio, panel = parts.studio, parts.method_panel

    def extending() -> bool:
        return bool(studio.run and studio.run.method is EXTEND_BAND)

    example = parts.commands.add(
        "Repair",
        "Give a full-band example…",
        partial(give_take, parts, "A similar recording that has its treble"),
        help="Learn the missing band from a similar recording that has it",
        enabled=extending,
    )
    offer = action_button(example)
    panel.extras.addWidget(offer)

    def follow() -> None:
        offer.setVisible(extending() and panel.methods.value() == EXTEND_BAND.name)
        panel.fit_height()

    panel.method_changed.connect(follow)
    studio.changed.connect(follow)


def _export(parts: Parts) -> None:
    studio, run = parts.studio, parts.studio.run
    assert run
    suggestion = studio.settings.folder() / f"{safe_name(run.recording.title)} repairs.txt"
    if path := choose_save_path(parts.window, "Export repairs", suggestion, "Labels (*.txt)"):
        try:
            count = write_repairs(path, run)
        except WorkbenchError as error:
            studio.tasks.report(error)
        else:
            studio.notify(f"Wrote {count:,} label{'s' * (count != 1)} to {path.name}.", "done")


def _look_for_clipping(parts: Parts, recording: Recording) -> None:
    studio = parts.studio

    def declip() -> None:
        if recording in studio.work.recordings:
            parts.fits.start(Request(DECLIP, DECLIP.parameters(), recording))

    def offer(found: Survey) -> None:
        untouched = recording in studio.work.recordings and not studio.work.children(recording.id)
        if found.clipped and untouched:
            plain = [np.abs(each.levels) for each in found.clipped if not each.low_cut]
            levels = [float(end(own)) for own in plain for end in (np.min, np.max)]
            text = f"{recording.name} looks clipped."
            if levels and 0 < max(levels) < 1.5 * min(levels):
                decibels = f"{round(20 * math.log10(min(levels)), 1) + 0:.1f}".replace("-", "−")
                text = f"{recording.name} looks clipped at {decibels} dBFS."
            studio.notify(text, "info", ("Repair clipping", declip))

    studio.tasks.start("", survey(recording), offer)
