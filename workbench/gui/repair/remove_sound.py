"""Remove this everywhere: the ways to mark the sound, and the panel of its occurrences."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QMenu

from workbench.document.edits.steps import Request, add_step, change_step, remove_step
from workbench.document.io.sounds import load_sound, sound_names
from workbench.document.recording import Recording
from workbench.document.step import Step
from workbench.gui.app.context import WindowContext
from workbench.gui.app.file_actions import open_audio_file
from workbench.gui.app.state import required
from workbench.gui.guidance.menu import guided_step
from workbench.gui.repair.occurrence_panel import OccurrencePanel
from workbench.gui.repair.review import RepairReview
from workbench.gui.viewers.box_tool import BoxTool
from workbench.gui.viewers.display_options import Tool
from workbench.gui.widgets.buttons import action_button, button, temporary_menu
from workbench.gui.widgets.layout import container, row
from workbench.gui.widgets.text import menu_text
from workbench.methods.hints import Box, Example, Mark, hints_of
from workbench.methods.repair.family import REMOVED
from workbench.methods.repair.heal import HEAL
from workbench.methods.repair.remove_sound import REMOVE_SOUND


def add_remove_sound(context: WindowContext, review: RepairReview) -> None:
    app, commands, panel = context.app, context.commands, context.method_panel
    everywhere = commands.add(
        "repair.everywhere",
        "Remove this everywhere",
        partial(_remove_everywhere, context, review),
        keys="Shift+R",
        help="Remove every occurrence of the selected sound, or of the one in the last box",
        enabled=lambda: app.is_ready,
    )
    panel.starters[REMOVE_SOUND.name] = partial(_remove_everywhere, context, review)
    help = "Draw a box around one occurrence of a sound to remove it everywhere"
    context.add_tool(
        Tool.REMOVE, "Box a sound", "Shift+H", "bell-off-outline", help, lambda: app.is_ready
    )
    BoxTool(context.stage, Tool.REMOVE, partial(_take_box, context, review), list)

    fill = partial(_fill_sounds, context, review)
    known = commands.submenu("repair.sound", "Remove a known sound", fill, lambda: app.is_ready)
    offer = action_button(everywhere)
    sounds = container(
        row(button("Use a known sound", "A learned sound, or a file.", menu=known), None)
    )
    panel.extras.addWidget(offer)
    panel.extras.addWidget(sounds)
    context.sources.footer.addWidget(OccurrencePanel(context, review))

    def follow() -> None:
        offer.setVisible(panel.edited is not None and _healing_step(context) is not None)
        sounds.setVisible(panel.method is REMOVE_SOUND)
        panel.fit_height()

    def open_menu(point: QPoint) -> None:
        is_marked = app.timeline.selection or _healing_step(context)
        if is_marked and app.is_ready and not guided_step(context):
            menu = temporary_menu(context.window)
            menu.addActions([everywhere, commands["repair.selection"]])
            menu.popup(context.stage.spectrogram.mapToGlobal(point))

    panel.method_changed.connect(follow)
    app.changed.connect(follow)
    context.stage.spectrogram.customContextMenuRequested.connect(open_menu)
    follow()


def _healing_step(context: WindowContext) -> Step | None:
    step = context.app.step
    is_healing = isinstance(step, Step) and step.method is HEAL and hints_of(step.hints, Box)
    return step if isinstance(step, Step) and is_healing else None


def _remove_everywhere(context: WindowContext, review: RepairReview) -> None:
    """The sound is the selection, or the box that was just healed, or a box yet to be drawn."""
    app = context.app
    if selection := app.timeline.selection:
        app.timeline.select(None)
        review.add(Mark(REMOVED, *selection), everywhere=True)
    elif step := _healing_step(context):
        version, box = required(app.version), hints_of(step.hints, Box)[-1]
        others = tuple(hint for hint in step.hints if hint is not box)
        version = (
            change_step(version, step.id, hints=others) if others else remove_step(version, step.id)
        )
        settings = REMOVE_SOUND.parameters()
        version = add_step(
            version, Request(REMOVE_SOUND, settings, step.source, None, step.channels, (box,))
        )
        context.stage.display.set(tool=Tool.REMOVE)
        context.fits.request(REMOVE_SOUND.job, version, version.steps[-1].id)
    else:
        context.stage.display.set(tool=Tool.REMOVE)
        app.notify("Draw a box around one occurrence of the sound.", "done")


def _take_box(context: WindowContext, review: RepairReview, box: Box) -> None:
    review.add(replace(box, source=REMOVED), everywhere=True)


def _fill_sounds(context: WindowContext, review: RepairReview, menu: QMenu) -> None:
    app = context.app

    def use_file(take: Recording) -> None:
        if app.is_ready:
            review.add(Example(REMOVED, take.name, take), everywhere=True)

    def use_sound(name: str) -> None:
        app.attempt(lambda: review.add(load_sound(name, REMOVED), everywhere=True))

    title = "Choose a recording of the sound alone"
    menu.addAction("From a file…", lambda: open_audio_file(app, context.window, title, use_file))
    for name in sound_names():
        menu.addAction(menu_text(name), partial(use_sound, name))
