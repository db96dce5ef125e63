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
from workbench.core.repair.clipping import Survey, survey
from workbench.document.fitting import Request
from workbench.document.io.files import safe_name
from workbench.document.recording import Recording
from workbench.document.repair_review import restored_stem, write_repairs
from workbench.document.run import Run
from workbench.gui.app.context import WindowContext
from workbench.gui.guidance.examples import give_take
from workbench.gui.repair.box_tool import TOOL, BoxTool
from workbench.gui.repair.clip_histogram import ClipHistogramView
from workbench.gui.repair.panel import RepairPanel
from workbench.gui.repair.review import Review
from workbench.gui.repair.waveform import Waveform
from workbench.gui.widgets.controls import action_button, choose_save_path, column, holding, label
from workbench.methods import method_named
from workbench.methods.method import Method
from workbench.methods.repair.pictures import ClipHistogram
from workbench.methods.repairs import DECLIP, EXTEND_BAND, HEAL, REPAIRS

_ARROWS = {Qt.Key.Key_Right: 1, Qt.Key.Key_Down: 1, Qt.Key.Key_Left: -1, Qt.Key.Key_Up: -1}


def install(context: WindowContext) -> None:
    app, stage = context.app, context.stage
    review = Review(app, context.playback, context.fits)
    then = _add_commands(context, review)
    waveform = Waveform(app, context.playback, review, stage.spectrogram)
    panel = RepairPanel(app, review, context.commands, waveform, then)
    stage.add_below(panel)
    stage.added.append(waveform)
    _share_height(context, review, panel)
    stage.spectrogram.reshaped.connect(waveform.invalidate)
    stage.spectrogram.layers.append(BoxTool(stage.spectrogram, stage.display, review))
    help = "Draw a box on the spectrogram to repair it from its surroundings"
    context.add_tool(TOOL, "H", "bandage", help, lambda: app.is_ready, menu="Repair")

    histogram = ClipHistogramView(app, review)
    remark = label("", "dim", wrap=True)
    levels = holding(column(label("Clip levels", "heading"), histogram, remark))
    context.sources.footer.addWidget(levels)

    def show_levels() -> None:
        shown = app.pictures.get(ClipHistogram)
        levels.setVisible(bool(shown))
        remark.setText(_remark(shown) if shown else "")
        remark.setVisible(bool(remark.text()))

    app.changed.connect(show_levels)
    panel.channels_chosen.connect(waveform.show_channels)
    panel.channels_chosen.connect(histogram.show_channels)

    def arrow(event: QKeyEvent) -> bool:
        direction = _ARROWS.get(Qt.Key(event.key())) if review.repairs is not None else None
        if direction:
            review.step(direction)
        return bool(direction)

    context.key_handlers.insert(0, arrow)
    review.changed.connect(context.commands.refresh)
    context.file_controller.opened.connect(partial(_look_for_clipping, context))
    _chain_repairs(context)
    _show_restored(context)
    _serve_bands(context)


def _remark(histogram: ClipHistogram) -> str:
    """What the histogram and its handles cannot show."""
    sides = np.ndindex(histogram.levels.shape)
    if cuts := " and ".join(f"{hertz} Hz" for hertz in histogram.low_cuts):
        return f"These were the levels before a low cut at {cuts}, which has spread their spikes."
    if any(len(histogram.extent(*side)) > 1 for side in sides):
        return "The level changes over time, as the waveform shows. Dragging sets one for all."
    return ""


def _share_height(context: WindowContext, review: Review, panel: RepairPanel) -> None:
    """Samples are judged on the waveform and bands on the spectrogram, so that one gets more."""
    splitter, given = context.stage.picture, 0

    def follow() -> None:
        nonlocal given
        run = context.app.run
        share = 3300 if run and run.method in (EXTEND_BAND, HEAL) else 5500
        if review.repairs is not None and share != given:
            sizes, given = splitter.sizes(), share
            sizes[0], sizes[splitter.indexOf(panel)] = 10_000 - share, share
            splitter.setSizes(sizes)

    review.changed.connect(follow)


def _add_commands(context: WindowContext, review: Review) -> QMenu:
    """Returns the menu of what can follow a repair."""
    app, bar = context.app, context.window.menuBar()
    menu = context.commands.menus["Repair"] = QMenu("Re&pair", bar)
    bar.insertMenu(context.commands.menus["Help"].menuAction(), menu)
    add = partial(context.commands.add, menu)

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
        enabled=lambda: app.selection and app.is_ready,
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
        then.addAction(method.job, partial(_go_on, context, method))
    then.addSeparator()
    then.addAction("Separate it", partial(_go_on, context, None))
    context.commands.on_refresh(lambda: then.setEnabled(review.repairs is not None))
    add(
        "Export repairs as labels…",
        partial(_export, context),
        icon="tag-arrow-down-outline",
        enabled=any_repairs,
    )
    return then


def _go_on(context: WindowContext, method: Method[Any] | None) -> None:
    assert context.app.run
    stem = restored_stem(context.app.run)
    if method:
        context.fits.start(Request(method, method.parameters(), stem))
    else:
        context.app.stage(stem)
        context.method_panel.choose_method("nmf")


def _chain_repairs(context: WindowContext) -> None:
    """With one repair on show, running another continues from it rather than starting again."""
    app, panel, note = context.app, context.method_panel, label("", wrap=True)

    def earlier() -> Run | None:
        run, method = app.run, method_named(panel.methods.value())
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
    app.changed.connect(explain)


def _show_restored(context: WindowContext) -> None:
    """The input's spectrogram still has the damage, so a new repair brings up its own."""
    app, seen = context.app, set[int]()

    def follow() -> None:
        if app.run and app.run.method in REPAIRS and app.run.id not in seen:
            seen.add(app.run.id)
            context.stage.display.set(shown="Restored")

    app.changed.connect(follow)


def _serve_bands(context: WindowContext) -> None:
    """A rebuilt band takes an example."""
    app, panel = context.app, context.method_panel

    def extending() -> bool:
        return bool(app.run and app.run.method is EXTEND_BAND)

    example = context.commands.add(
        "Repair",
        "Give a full-band example…",
        partial(give_take, context, "A similar recording that has its treble"),
        help="Learn the missing band from a similar recording that has it",
        enabled=extending,
    )
    offer = action_button(example)
    panel.extras.addWidget(offer)

    def follow() -> None:
        offer.setVisible(extending() and panel.methods.value() == EXTEND_BAND.name)
        panel.fit_height()

    panel.method_changed.connect(follow)
    app.changed.connect(follow)


def _export(context: WindowContext) -> None:
    app, run = context.app, context.app.run
    assert run
    suggestion = app.settings.folder() / f"{safe_name(run.recording.title)} repairs.txt"
    if path := choose_save_path(context.window, "Export repairs", suggestion, "Labels (*.txt)"):
        try:
            count = write_repairs(path, run)
        except WorkbenchError as error:
            app.tasks.report(error)
        else:
            app.notify(f"Wrote {count:,} label{'s' * (count != 1)} to {path.name}.", "done")


def _look_for_clipping(context: WindowContext, recording: Recording) -> None:
    app = context.app

    def declip() -> None:
        if recording in app.work.recordings:
            context.fits.start(Request(DECLIP, DECLIP.parameters(), recording))

    def offer(found: Survey) -> None:
        untouched = recording in app.work.recordings and not app.work.children(recording.id)
        if found.clipped and untouched:
            plain = [np.abs(each.levels) for each in found.clipped if not each.low_cut]
            levels = [float(end(own)) for own in plain for end in (np.min, np.max)]
            text = f"{recording.name} looks clipped."
            if levels and 0 < max(levels) < 1.5 * min(levels):
                decibels = f"{round(20 * math.log10(min(levels)), 1) + 0:.1f}".replace("-", "−")
                text = f"{recording.name} looks clipped at {decibels} dBFS."
            app.notify(text, "info", ("Repair clipping", declip))

    app.tasks.start("", survey(recording), offer)
