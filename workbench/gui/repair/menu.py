"""The Repair menu, the repair viewers, and the offer to declip a newly opened recording."""

import math
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QMenu

from workbench.core.repair.clipping import Survey, survey
from workbench.document.fitting import Request
from workbench.document.recording import Recording
from workbench.document.repair_review import restored_stem, write_repairs
from workbench.document.run import Run
from workbench.gui.app.context import WindowContext
from workbench.gui.app.state import required
from workbench.gui.guidance.examples import give_take
from workbench.gui.guidance.label_files import export_labels
from workbench.gui.repair.box_tool import BoxTool
from workbench.gui.repair.clip_histogram import ClipHistogramView
from workbench.gui.repair.panel import RepairPanel
from workbench.gui.repair.review import RepairReview
from workbench.gui.repair.waveform import Waveform
from workbench.gui.viewers.display_options import Tool
from workbench.gui.widgets.buttons import action_button
from workbench.gui.widgets.keyboard import ARROW_STEPS
from workbench.gui.widgets.layout import column, container
from workbench.gui.widgets.text import counted, label, show_text
from workbench.methods import REPAIRS, method_named
from workbench.methods.factorization.nmf import NMF
from workbench.methods.method import Family, Method, Takes
from workbench.methods.repair.declip import DECLIP
from workbench.methods.repair.extend_band import EXTEND_BAND
from workbench.methods.repair.heal import HEAL
from workbench.methods.repair.pictures import ClipHistogram


def install(context: WindowContext) -> None:
    app, stage = context.app, context.stage
    review = RepairReview(app, context.playback, context.fits)
    _add_commands(context, review)
    waveform = Waveform(app, context.playback, review, stage.spectrogram)
    panel = RepairPanel(app, review, context.commands, waveform)
    stage.add_below(panel)
    stage.added.append(waveform)
    _share_height(context, review, panel)
    stage.spectrogram.reshaped.connect(waveform.invalidate)
    stage.spectrogram.overlays.append(BoxTool(context, review))
    help = "Draw a box on the spectrogram to repair it from its surroundings"
    context.add_tool(Tool.HEAL, "Heal", "H", "bandage", help, lambda: app.is_ready)

    histogram = ClipHistogramView(app, review)
    remark = label("", "dim", wrap=True)
    levels = container(column(label("Clip levels", "heading"), histogram, remark))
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
        direction = ARROW_STEPS.get(Qt.Key(event.key())) if review.repairs is not None else None
        if direction:
            review.step(direction)
        return bool(direction)

    context.key_handlers.insert(0, arrow)
    review.changed.connect(context.commands.refresh)
    context.file_controller.opened.connect(partial(_look_for_clipping, context))
    _chain_repairs(context)
    _show_restored(context)
    _offer_example(context)


def _remark(histogram: ClipHistogram) -> str:
    """What the histogram and its handles cannot show."""
    sides = np.ndindex(histogram.levels.shape)
    if cuts := " and ".join(f"{hertz} Hz" for hertz in histogram.low_cuts):
        return f"These were the levels before a low cut at {cuts}, which has spread their spikes."
    if any(len(histogram.extent(*side)) > 1 for side in sides):
        return "The level changes over time, as the waveform shows. Dragging sets one for all."
    return ""


def _share_height(context: WindowContext, review: RepairReview, panel: RepairPanel) -> None:
    """Give more height to the waveform, or for a repair of a band to the spectrogram."""
    splitter, given = context.stage.panes, 0

    def follow() -> None:
        nonlocal given
        run = context.app.run
        share = 3300 if run and run.method in (EXTEND_BAND, HEAL) else 5500
        if review.repairs is not None and share != given:
            sizes, given = splitter.sizes(), share
            sizes[0], sizes[splitter.indexOf(panel)] = 10_000 - share, share
            splitter.setSizes(sizes)

    review.changed.connect(follow)


def _add_commands(context: WindowContext, review: RepairReview) -> None:
    app, commands = context.app, context.commands
    add, add_if_any = commands.add, partial(commands.add, enabled=lambda: review.repairs)

    def is_repair() -> bool:
        return review.repairs is not None

    def fill_then(menu: QMenu) -> None:
        for method in REPAIRS:
            menu.addAction(method.job, partial(_go_on, context, method))
        menu.addSeparator()
        menu.addAction("Separate it", partial(_go_on, context, None))

    add_if_any("repair.next", "Next repair (→)", partial(review.step, 1), icon="chevron-right")
    add_if_any("repair.back", "Previous repair (←)", partial(review.step, -1), icon="chevron-left")
    add(
        "repair.toggle",
        "Reject or accept the repair",
        review.toggle,
        keys=("Del", "Backspace"),
        help="Leave the current repair undone, or have it back",
        enabled=lambda: review.index is not None,
    )
    add(
        "repair.selection",
        "Repair the selection",
        review.add_selection,
        keys="R",
        help="Repair the selected span: drag across the damage first",
        short="Add",
        enabled=lambda: app.timeline.selection and app.is_ready,
    )
    add(
        "repair.difference",
        "Hear only the difference",
        review.hear_difference,
        keys="D",
        help="Hear only what the repair changes",
        short="Difference",
        enabled=is_repair,
        checked=lambda: review.hearing_difference,
    )
    commands.add_separator("repair")
    commands.submenu("repair.then", "Go on from the restored audio", fill_then, is_repair)
    export = partial(export_labels, context, "repairs", _write_repairs)
    add_if_any("repair.export", "Export repairs as labels…", export, icon="tag-arrow-down-outline")


def _go_on(context: WindowContext, method: Method[Any] | None) -> None:
    stem = restored_stem(required(context.app.run))
    if method:
        context.fits.start(Request(method, method.parameters(), stem))
    else:
        context.app.show_input(stem)
        context.method_panel.choose_method(NMF.name)


def _chain_repairs(context: WindowContext) -> None:
    """While a repair is shown, another repair runs on its restored audio and not on the input."""
    app, panel, note = context.app, context.method_panel, label("", wrap=True)

    def earlier() -> Run | None:
        run, method = app.run, method_named(panel.methods.value())
        both_repair = run and run.method.family is method.family is Family.REPAIR
        return run if run and both_repair and run.method is not method else None

    def amend(request: Request) -> Request:
        run = earlier()
        return replace(request, input=restored_stem(run), sources=(), hints=()) if run else request

    def explain() -> None:
        run = earlier()
        show_text(note, f"Runs on the audio that {run.method.algorithm} restored." if run else "")
        panel.fit_height()

    panel.extras.addWidget(note)
    panel.amendments.insert(0, amend)
    panel.method_changed.connect(explain)
    app.changed.connect(explain)


def _show_restored(context: WindowContext) -> None:
    """Show the restored spectrogram after a new repair, since the input's still has the damage."""
    app, seen = context.app, set[int]()

    def follow() -> None:
        if app.run and app.run.method.family is Family.REPAIR and app.run.id not in seen:
            seen.add(app.run.id)
            context.stage.display.set(shown=next(iter(app.run.result.spectra())))

    app.changed.connect(follow)


def _offer_example(context: WindowContext) -> None:
    """Offer to give a full-band example to a repair that takes one."""
    app, panel = context.app, context.method_panel

    def takes_example() -> bool:
        method = app.run and app.run.method
        return bool(method and method.family is Family.REPAIR and Takes.EXAMPLES in method.takes)

    example = context.commands.add(
        "repair.example",
        "Give a full-band example…",
        partial(give_take, context, "A similar recording that has its treble"),
        help="Learn the missing band from a similar recording that has it",
        enabled=takes_example,
    )
    offer = action_button(example)
    panel.extras.addWidget(offer)

    def follow() -> None:
        offer.setVisible(takes_example() and panel.methods.value() == required(app.run).method.name)
        panel.fit_height()

    panel.method_changed.connect(follow)
    app.changed.connect(follow)


def _write_repairs(path: Path, run: Run) -> str:
    return f"Wrote {counted(write_repairs(path, run), 'label')} to {path.name}."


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
