"""The toolbar of Separate: files, the transport and its clock, what is being played, and tools."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QToolButton, QWidget

from workbench.core.formatting import clock_text
from workbench.gui.app.commands import Commands
from workbench.gui.app.selection_fields import SelectionFields
from workbench.gui.app.state import AppState
from workbench.gui.separate.mix_playback import MixPlayback, PlaybackMode
from workbench.gui.viewers.display_options import Tool
from workbench.gui.widgets import theme
from workbench.gui.widgets.buttons import action_button, button
from workbench.gui.widgets.layout import grow, row, set_enabled, set_visible
from workbench.gui.widgets.text import label, show_text

# The least widths, in line heights, at which buttons show text.
_NAMED_FILES, _NAMED_TOOLS = 84, 118
_WITH_FLIP = 62


class Toolbar(QWidget):
    def __init__(self, app: AppState, playback: MixPlayback, commands: Commands) -> None:
        super().__init__()
        self._app, self._playback = app, playback
        self.play = button("", "Play or stop (Space)", playback.toggle_playing, "play", "primary")
        self.play.setFixedWidth(48)
        self._clock, self._length = label("", "clock"), label("", "dim")
        help = "What is heard in place of the mix. Click or press Esc to go back."
        self._hearing = button("", help, lambda: playback.audition(False), "volume-high", "fold")
        self._hearing.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self._hearing.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)
        self._hearing.setMinimumWidth(24)

        def icon(id: str, role: str = "") -> QToolButton:
            return action_button(commands[id], with_text=False, role=role)

        self._files = [icon(id) for id in ("file.open", "file.save", "file.export")]
        self._tools = [icon(tool) for tool in Tool]
        # There is room for only one of these. Each shows while it is the tool in hand.
        for tool, each in zip(Tool, self._tools, strict=True):
            if tool in (Tool.PICK, Tool.REMOVE):
                each.hide()
                commands[tool].toggled.connect(each.setVisible)
        undo = icon("edit.undo", "flat"), icon("edit.redo", "flat")
        transport = icon("play.rewind"), self.play, icon("play.loop")
        self._flip = action_button(commands["play.flip"])
        bypass = row(action_button(commands["play.original"]), self._flip, spacing=2)
        tools = row(*self._tools, spacing=2)
        self.selection = SelectionFields(playback)
        clock = grow(row(self._clock, self._length, self._hearing, None, self.selection, spacing=8))
        items = *self._files, *undo, 14, *transport, bypass, 10, clock, tools
        self.setLayout(row(*items, spacing=4, margin=6))
        playback.moved.connect(self._show_time)
        app.tasks.polled.connect(self._refresh)  # decoding can change the length
        playback.changed.connect(self._refresh)
        self._refresh()

    def resizeEvent(self, event: QResizeEvent) -> None:
        styles, width = Qt.ToolButtonStyle, self.width() / self.fontMetrics().height()
        for buttons, needed in ((self._files, _NAMED_FILES), (self._tools, _NAMED_TOOLS)):
            for each in buttons:
                each.setToolButtonStyle(
                    styles.ToolButtonTextBesideIcon if width > needed else styles.ToolButtonIconOnly
                )
        self._share_room()

    def _share_room(self) -> None:
        """What is being heard matters more than the selection's ends, and those more than Flip."""
        width = self.width() / self.fontMetrics().height()
        set_visible(width > _WITH_FLIP, self._flip, self._length)
        self.selection.setVisible(self._hearing.isHidden() or width > _NAMED_FILES)

    def minimumSizeHint(self) -> QSize:
        return QSize(760, super().minimumSizeHint().height())  # the buttons drop their text to fit

    def _show_time(self) -> None:
        self._clock.setText(clock_text(self._playback.seconds))

    def _refresh(self) -> None:
        app, playback, step = self._app, self._playback, self._app.step
        length = clock_text(app.timeline.view.seconds if app.recording else 0)
        self._length.setText(f"/ {length}")
        # A fixed width keeps the running clock from laying the whole bar out again.
        digits = self._clock.fontMetrics().horizontalAdvance("0") * len(length)
        self._clock.setFixedSize(digits - 4, self._clock.fontMetrics().height())
        self._show_time()
        set_enabled(app.is_ready, self.play, self.selection)
        self.play.setIcon(theme.icon("stop" if playback.playing else "play", "on_accent"))
        hearing = ""
        number = app.version.place_of(step.id) + 1 if app.version and step else 0
        if playback.hearing is PlaybackMode.ORIGINAL:
            hearing = "The original"
        elif step and playback.hearing is PlaybackMode.FLIPPED:
            hearing = f"{'With' if step.bypassed else 'Without'} step {number}"
        elif playback.hearing is PlaybackMode.UNTIL:
            hearing = f"Up to step {number}"
        elif app.grouped and playback.auditioning:
            numbers = sorted(app.grouped.numbers[k] for k in app.chosen)
            hearing = f"No. {numbers[0]}" if len(numbers) == 1 else f"{len(numbers)} alone"
            hearing += f", +{playback.raise_db:.0f} dB" if playback.raise_db else ""
        show_text(self._hearing, hearing)
        self._share_room()
