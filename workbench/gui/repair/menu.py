"""The Repair menu and the viewers of repairs."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent

from workbench.document.repair_review import write_repairs
from workbench.document.step import Step
from workbench.document.version import Version
from workbench.gui.app.context import WindowContext
from workbench.gui.guidance.examples import give_take
from workbench.gui.guidance.label_files import export_labels
from workbench.gui.repair.clip_histogram import ClipHistogramView
from workbench.gui.repair.panel import RepairPanel
from workbench.gui.repair.remove_sound import add_remove_sound
from workbench.gui.repair.review import RepairReview
from workbench.gui.repair.waveform import Waveform
from workbench.gui.viewers.box_tool import BoxTool
from workbench.gui.viewers.display_options import Tool, ViewMode
from workbench.gui.widgets.buttons import action_button
from workbench.gui.widgets.keyboard import ARROW_STEPS
from workbench.gui.widgets.layout import column, container
from workbench.gui.widgets.text import counted, label
from workbench.methods.hints import Box, hints_of
from workbench.methods.method import Family
from workbench.methods.repair.extend_band import EXTEND_BAND
from workbench.methods.repair.family import REMOVED
from workbench.methods.repair.heal import HEAL
from workbench.methods.repair.pictures import ClipHistogram
from workbench.methods.repair.remove_sound import REMOVE_SOUND


def install(context: WindowContext) -> None:
    app, stage = context.app, context.stage
    review = RepairReview(context)
    _add_commands(context, review)
    waveform = Waveform(app, context.playback, review, stage.spectrogram)
    panel = RepairPanel(app, review, context.commands, waveform)
    stage.add_below(panel)
    stage.added.append(waveform)
    _share_height(context, review, panel)
    stage.spectrogram.reshaped.connect(waveform.invalidate)

    def healed_boxes() -> list[Box]:
        return hints_of(app.fitted.hints, Box) if app.fitted and review.repairs is not None else []

    def take_up_heal() -> None:
        stage.display.set(tool=Tool.HEAL)
        app.notify("Draw a box around each sound that is to go.", "done")

    BoxTool(stage, Tool.HEAL, lambda box: review.add(replace(box, source=REMOVED)), healed_boxes)
    review.changed.connect(stage.spectrogram.update)
    context.method_panel.starters[HEAL.name] = take_up_heal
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
    context.fits.landed.connect(partial(_show_result, context))
    _offer_example(context)
    add_remove_sound(context, review)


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
        step = context.app.fitted
        share = 3000 if step and step.method in (EXTEND_BAND, HEAL, REMOVE_SOUND) else 4200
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
        short="Repair",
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
    export = partial(export_labels, context, "repairs", _write_repairs)
    add_if_any("repair.export", "Export repairs as labels…", export, icon="tag-arrow-down-outline")


def _show_result(context: WindowContext, step: Step) -> None:
    """After a repair show its source alone, since the recording still has the damage."""
    display = context.stage.display
    if step.method.family in (Family.REPAIR, Family.SUBTRACTION):
        display.set(shown=step.source)
    elif not step.method.family.cleans and isinstance(display.choices.shown, int):
        display.set(shown=ViewMode.SOURCES)


def _offer_example(context: WindowContext) -> None:
    """Offer to give a full-band example to the repair that takes one."""
    app, panel = context.app, context.method_panel

    def takes_example() -> bool:
        method = app.fitted and app.fitted.method
        return method is EXTEND_BAND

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
        offer.setVisible(takes_example() and panel.edited is not None)
        panel.fit_height()

    panel.method_changed.connect(follow)
    app.changed.connect(follow)


def _write_repairs(path: Path, version: Version, step: Step) -> str:
    return f"Wrote {counted(write_repairs(path, step), 'label')} to {path.name}."
