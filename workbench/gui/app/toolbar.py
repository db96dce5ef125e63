"""The top of the window: files, the transport with its clock, what is being heard, and tools."""

from collections.abc import Sequence

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from workbench.core.formatting import clock_text
from workbench.gui.app.commands import Commands
from workbench.gui.app.playback import PlaybackController
from workbench.gui.app.state import AppState
from workbench.gui.widgets import theme
from workbench.gui.widgets.controls import action_button, button, label, row

_NAMED_FILES, _NAMED_TOOLS = 66, 95  # the widths, in heights of a line, that leave room for names


class Toolbar(QWidget):
    def __init__(
        self,
        app: AppState,
        playback: PlaybackController,
        commands: Commands,
        tools: Sequence[QAction],
    ) -> None:
        super().__init__()
        self._app, self._playback = app, playback
        self.play = button(
            "", "Play or stop (Space)", commands["Play or stop"].trigger, "play", "primary"
        )
        self.play.setFixedWidth(48)
        self._clock, self._length = label("", "clock"), label("", "dim")
        self._hearing = button(
            "",
            "What is heard in place of the mix. Click or press Esc to go back.",
            self._hear_the_mix,
            "volume-high",
        )
        self._hearing.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self._hearing.setProperty("role", "fold")
        self._hearing.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)
        self._hearing.setMinimumWidth(24)
        self._files = [action_button(commands[name]) for name in ("Open", "Save", "Export")]
        layout = row(
            *self._files,
            action_button(commands["Undo"], with_text=False, role="flat"),
            action_button(commands["Redo"], with_text=False, role="flat"),
            spacing=4,
            margin=6,
        )
        layout.addSpacing(14)
        for widget in (
            action_button(commands["Rewind"], with_text=False),
            self.play,
            action_button(commands["Loop"], with_text=False),
            action_button(commands["Hear the input"]),
        ):
            layout.addWidget(widget)
        commands["Hear the input"].setIconText("Input")
        layout.addSpacing(10)
        layout.addLayout(row(self._clock, self._length, self._hearing, None, spacing=8), 1)
        self._tools = [action_button(tool, with_text=False) for tool in tools]
        layout.addLayout(row(*self._tools, spacing=2))
        self.setLayout(layout)
        playback.moved.connect(self._show_time)
        app.tasks.polled.connect(self._refresh)  # decoding settles the length
        playback.changed.connect(self._refresh)
        self._refresh()

    def resizeEvent(self, event: QResizeEvent) -> None:
        styles, width = Qt.ToolButtonStyle, self.width() / self.fontMetrics().height()
        for buttons, needed in ((self._files, _NAMED_FILES), (self._tools, _NAMED_TOOLS)):
            for each in buttons:
                each.setToolButtonStyle(
                    styles.ToolButtonTextBesideIcon if width > needed else styles.ToolButtonIconOnly
                )

    def minimumSizeHint(self) -> QSize:
        return QSize(760, super().minimumSizeHint().height())  # the names go before it is too tight

    def _hear_the_mix(self) -> None:
        self._playback.audition(False)

    def _show_time(self) -> None:
        self._clock.setText(clock_text(self._playback.seconds))

    def _refresh(self) -> None:
        app, playback, run = self._app, self._playback, self._app.run
        length = clock_text(app.view.seconds if app.input else 0)
        self._length.setText(f"/ {length}")
        # A fixed width keeps the running clock from laying the whole bar out again.
        digits = self._clock.fontMetrics().horizontalAdvance("0") * len(length)
        self._clock.setFixedSize(digits - 4, self._clock.fontMetrics().height())
        self._show_time()
        self.play.setEnabled(app.is_ready)
        self.play.setIcon(theme.icon("stop" if playback.playing else "play", "on_accent"))
        hearing = ""
        if playback.hearing_input:
            hearing = "The input"
        elif run and playback.auditioning:
            numbers = sorted(run.numbers[k] for k in app.chosen)
            hearing = f"No. {numbers[0]}" if len(numbers) == 1 else f"{len(numbers)} alone"
            hearing += f", +{playback.raise_db:.0f} dB" if playback.raise_db else ""
        self._hearing.setText(hearing)
        self._hearing.setVisible(bool(hearing))
