"""Moving a selection or a drawn box from one source to another."""

from functools import partial

from PySide6.QtGui import QCursor
from PySide6.QtWidgets import QMenu

from workbench.document.edits.sources import add_source
from workbench.document.edits.steps import add_move, span_in_frames
from workbench.document.moved_part import FrequencyRange
from workbench.document.source import Source
from workbench.document.step import Move
from workbench.gui.app.context import WindowContext
from workbench.gui.app.state import required
from workbench.gui.viewers.box_tool import BoxTool
from workbench.gui.viewers.display_options import Tool
from workbench.gui.widgets.buttons import temporary_menu
from workbench.gui.widgets.text import menu_text
from workbench.methods.hints import Box


def install(context: WindowContext) -> None:
    app, commands = context.app, context.commands

    def fill(menu: QMenu) -> None:
        _fill_destinations(context, app.timeline.selection, None, required(app.track), menu)

    def moved_boxes() -> list[Box]:
        view, is_wanted = app.timeline.view, context.stage.display.choices.tool == Tool.MOVE
        boxes = []
        for move in app.version.steps if app.version else ():
            if isinstance(move, Move) and move.band and (is_wanted or move is app.step):
                start, stop = (
                    end / view.rate for end in move.span or (0, view.seconds * view.rate)
                )
                boxes.append(Box(None, start, stop, *move.band))
        return boxes

    def name_it() -> None:
        send.setTitle(f"Send {'its selection' if app.timeline.selection else 'all of it'} to")

    send = commands.submenu(
        "sources.move", "", fill, lambda: app.source and app.source == app.track
    )
    commands.on_refresh(name_it)
    app.chosen_changed.connect(commands.refresh)
    context.sources.menu.addAction(send.menuAction())
    help = "Draw a box on the spectrogram to send its sound to another source"
    context.add_tool(Tool.MOVE, "Move", "C", "content-cut", help, lambda: app.is_ready)
    BoxTool(context.stage, Tool.MOVE, partial(_offer_destinations, context), moved_boxes)
    app.changed.connect(context.stage.spectrogram.update)


def _offer_destinations(context: WindowContext, box: Box) -> None:
    app, menu = context.app, temporary_menu(context.window)
    # A box that touches an edge of the picture takes all that lies beyond it.
    view, selected = app.timeline.view.whole(), required(app.track)
    low = 0.0 if box.low <= 1.001 * view.frequency_at(0) else box.low
    high = view.rate / 2 if box.high >= 0.999 * view.frequency_at(1) else box.high
    fill = partial(_fill_destinations, context, box.extent, (low, high))
    menu.addAction(menu_text(f"Send from “{selected.name}” to")).setEnabled(False)
    fill(selected, menu)
    menu.addSeparator()
    for track in required(app.version).tracks:
        if track.id != selected.id:
            fill(track, menu.addMenu(menu_text(f"Send from “{track.name}” to")))
    menu.popup(QCursor.pos())


def _fill_destinations(
    context: WindowContext,
    seconds: tuple[float, float] | None,
    band: FrequencyRange | None,
    source: Source,
    menu: QMenu,
) -> None:
    """The move takes the channels that the spectrogram shows."""
    app = context.app

    def move_to(destination: int | None) -> None:
        version, channels = required(app.version), context.stage.display.choices.channels
        if destination is None:
            version, destination = add_source(version)
        span = seconds and span_in_frames(version.recording, *seconds)
        app.edit_version("Move", add_move(version, source.id, destination, span, band, channels))

    for other in required(app.version).mixer_sources():
        if other.id != source.id:
            menu.addAction(menu_text(other.name), partial(app.attempt, partial(move_to, other.id)))
    menu.addAction("A new source", partial(app.attempt, partial(move_to, None)))
