"""One source in the mixer: its name, colour, fader and components."""

from collections.abc import Callable, Hashable
from functools import partial
from typing import Any

from PySide6.QtCore import QPoint, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QDragEnterEvent, QDragLeaveEvent, QDropEvent, QMouseEvent
from PySide6.QtWidgets import QColorDialog, QFrame, QMenu

from workbench.document.edits.routing import send
from workbench.document.edits.sources import change_source
from workbench.document.source import LOUDEST_DB, PALETTE, QUIETEST_DB, Source
from workbench.document.step import Step
from workbench.document.version import Version
from workbench.gui.app.state import AppState, required
from workbench.gui.separate.chips import Chips
from workbench.gui.separate.fits import Fits
from workbench.gui.separate.mix_playback import MixPlayback
from workbench.gui.separate.stem_handle import StemHandle
from workbench.gui.viewers.component_mouse import COMPONENTS
from workbench.gui.widgets import theme
from workbench.gui.widgets.buttons import button, temporary_menu
from workbench.gui.widgets.fader import STEPS_PER_DB, Fader
from workbench.gui.widgets.inputs import Number
from workbench.gui.widgets.layout import column, container, row, set_visible
from workbench.gui.widgets.name_edit import NameEdit
from workbench.gui.widgets.painting import swatch
from workbench.gui.widgets.text import label, show_text, tooltip
from workbench.gui.widgets.theme import set_style_property

_COLOUR_NAMES = (
    "Sky", "Orange", "Green", "Pink", "Yellow", "Periwinkle",
    "Vermilion", "Lime", "Cyan", "Tan", "Purple", "Rose",
)  # fmt: skip


class DropTarget(QFrame):
    """Lights up under dragged components, and calls `dropped` when they are let go."""

    def __init__(self, name: str, dropped: Callable[[], object]) -> None:
        super().__init__()
        self._dropped = dropped
        self.setObjectName(name)
        self.setAcceptDrops(True)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if event.mimeData().hasFormat(COMPONENTS) and event.source():
            set_style_property(self, "target", True)
            event.acceptProposedAction()

    def dragLeaveEvent(self, event: QDragLeaveEvent) -> None:
        set_style_property(self, "target", False)

    def dropEvent(self, event: QDropEvent) -> None:
        set_style_property(self, "target", False)
        event.acceptProposedAction()
        self._dropped()


class SourceCard(DropTarget):
    opening = Signal()  # the user wants the selected source opened into components

    def __init__(
        self, app: AppState, playback: MixPlayback, fits: Fits, source_id: int, menu: QMenu
    ) -> None:
        super().__init__("card", self._take_chosen)
        self._app, self._playback, self._id, self._menu = app, playback, source_id, menu
        self._shown: tuple[Source, str, bool] | None = None
        self.swatch = button("", "Colour", self.choose_colour, "circle", "flat")
        self.name = NameEdit(lambda name: self._change("Rename source", name=name))
        self.solo = button("S", "Solo (S)", self._toggle_solo, role="solo", toggles=True)
        self.mute = button("M", "Mute (M)", self._toggle_mute, role="mute", toggles=True)
        for switch in (self.solo, self.mute):
            switch.setFixedSize(23, 21)
        self.fader = Fader()
        self.fader.moved.connect(self._set_gain)
        self.gain = Number(QUIETEST_DB, LOUDEST_DB, 1, "dB", "The fader's gain. Click to type it.")
        self.gain.setProperty("role", "readout")
        self.gain.setAlignment(Qt.AlignmentFlag.AlignRight)
        self.gain.setFixedWidth(self.fontMetrics().horizontalAdvance("-00.0 dB") + 14)
        self.gain.valueChanged.connect(
            lambda decibels: self._change("Change gain", gain_db=decibels)
        )
        self.handle = StemHandle(app, fits, source_id)
        help = "Open into components, divide further, rename…"
        self._more = button("", help, self._open_menu, "dots-vertical", "flat")
        self._more.setIcon(theme.icon("dots-vertical", "dim"))
        self.chips = Chips(app, playback, source_id)
        self.remark = label("", "dim", wrap=True)  # where features write, such as a score
        self.remark.hide()
        top = row(self.swatch, self.name, self.solo, self.mute, self._more, spacing=2)
        help = "Open into components, to send some of them to other sources (Shift+C)"
        self.opener = button("", help, self._open_into_components, "unfold-more-horizontal", "flat")
        self.opener.setIcon(theme.icon("unfold-more-horizontal", "dim"))
        self._strip = container(row(self.fader, self.gain, self.opener, self.handle, spacing=2))
        self.origin = label("", "dim", wrap=True, clip=True)
        self.setLayout(
            column(top, self._strip, self.origin, self.chips, self.remark, spacing=2, margin=6)
        )

    def show_source(self, source: Source, digit: str) -> None:
        current = self._app.source
        set_style_property(self, "chosen", current is not None and current.id == source.id)
        self.chips.refresh()
        self.name.show_name(source.name)
        version = required(self._app.version)
        set_visible(source.id in version.flow.stems, self._strip, self.solo, self.mute)
        show_text(self.origin, _origin(version, source))
        if (source, digit, theme.is_dark()) == self._shown:
            return
        self._shown = source, digit, theme.is_dark()
        self.fader.colour = theme.ink(source.colour)
        self.swatch.setIcon(swatch(self.fader.colour, digit))
        key = f"Press {digit} to send the selected components here. " if digit else ""
        self.swatch.setToolTip(tooltip(f"{key}Click to change the colour."))
        self.solo.setChecked(source.solo)
        self.mute.setChecked(source.muted)
        overruled = source.muted and source.solo
        set_style_property(self.mute, "overruled", overruled)
        self.mute.setToolTip(
            tooltip("Muted again when the solo ends (M)" if overruled else "Mute (M)")
        )
        self.fader.show_value(round(source.gain_db * STEPS_PER_DB))
        with QSignalBlocker(self.gain):
            self.gain.setValue(source.gain_db)

    def choose_colour(self) -> None:
        menu = temporary_menu(self)
        for name, colour in zip(_COLOUR_NAMES, PALETTE, strict=True):
            recolour = partial(self._change, "Recolour source", colour=colour)
            menu.addAction(swatch(theme.ink(colour), ""), name, recolour)
        menu.addAction("Other…", self._choose_any_colour)
        menu.popup(self.swatch.mapToGlobal(QPoint(0, self.swatch.height())))

    def _choose_any_colour(self) -> None:
        colour = QColorDialog.getColor(self.fader.colour, self.window(), "Source colour")
        if colour.isValid():
            self._change("Recolour source", colour=colour.name())

    def _change(self, label: str, gesture: Hashable = None, **changes: Any) -> None:
        # A card that goes while it is being typed in loses the focus, which ends up here.
        if any(source.id == self._id for source in self._app.sources):
            version = required(self._app.version)
            self._app.edit_version(label, change_source(version, self._id, **changes), gesture)

    def _take_chosen(self) -> None:
        app = self._app
        if app.version and app.grouped:
            app.choose_source(self._id)
            app.edit_version(
                "Move components", send(app.version, app.grouped.id, app.chosen, self._id)
            )

    def _toggle_solo(self) -> None:
        self._change("Solo", solo=self.solo.isChecked())
        self._playback.audition(False)

    def _toggle_mute(self) -> None:
        self._change("Mute", muted=self.mute.isChecked())
        self._playback.audition(False)

    def _set_gain(self, steps: int) -> None:
        self._change("Change gain", self.fader.gesture, gain_db=steps / STEPS_PER_DB)

    def _open_into_components(self) -> None:
        self._app.choose_source(self._id)
        self.opening.emit()

    def _open_menu(self) -> None:
        self._app.choose_source(self._id)
        self._menu.popup(self._more.mapToGlobal(QPoint(0, self._more.height())))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._app.choose_source(self._id)


def _origin(version: Version, source: Source) -> str:
    """What a card says of a source that a cleaning step removed, or that is empty."""
    maker = version.step(source.step)
    if source.id not in version.flow.stems:
        takers = [s for s in version.steps if s.source == source.id and s.id in version.flow.inputs]
        return f"Divided by step {version.place_of(takers[-1].id) + 1}" if takers else ""
    if isinstance(maker, Step) and maker.method.family.cleans:
        return f"By step {version.place_of(maker.id) + 1}, {maker.title}"
    return ""
