"""The parts of the window that a feature can build on."""

from collections.abc import Callable
from dataclasses import dataclass, field

from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QMainWindow, QMenu

from workbench.gui.app.commands import Commands, Condition
from workbench.gui.app.file_controller import FileController
from workbench.gui.app.notice_bar import NoticeBar
from workbench.gui.app.playback import PlaybackController
from workbench.gui.app.state import AppState
from workbench.gui.app.status_bar import StatusBar
from workbench.gui.app.workspaces import Workspaces
from workbench.gui.denoising.live_takes import LiveTakes
from workbench.gui.separate.cost_panel import CostPanel
from workbench.gui.separate.fits import Fits
from workbench.gui.separate.method_panel import MethodPanel
from workbench.gui.separate.mix_playback import MixPlayback
from workbench.gui.separate.sources_panel import SourcesPanel
from workbench.gui.separate.steps_panel import StepsPanel
from workbench.gui.viewers.display_options import Tool
from workbench.gui.viewers.stage import Stage


@dataclass(frozen=True)
class WindowContext:
    window: QMainWindow
    workspaces: Workspaces
    app: AppState
    playback: MixPlayback
    fits: Fits
    file_controller: FileController
    commands: Commands
    stage: Stage
    method_panel: MethodPanel
    cost_panel: CostPanel
    steps: StepsPanel
    sources: SourcesPanel
    status: StatusBar
    notices: NoticeBar
    live_takes: LiveTakes
    component_menu: QMenu = field(default_factory=QMenu)  # opens on a right click on components
    # Each gets the keys that no widget used, and returns True if it took the key.
    key_handlers: list[Callable[[QKeyEvent], bool]] = field(default_factory=list)
    closers: list[Callable[[], object]] = field(default_factory=list)  # called when it closes

    def add_tool(
        self, tool: Tool, text: str, key: str, icon: str, help: str, enabled: Condition
    ) -> None:
        """Add the command that activates a mouse tool of the spectrogram."""
        display = self.stage.display
        self.commands.add(
            tool,
            text,
            lambda: display.set(tool=tool),
            keys=key,
            icon=icon,
            help=help,
            enabled=enabled,
            checked=lambda: display.choices.tool == tool,
        )

        def deactivate_if_disabled() -> None:
            if display.choices.tool == tool and not enabled():
                display.set(tool=Tool.SELECT)

        self.commands.on_refresh(deactivate_if_disabled)

    def add_playback(self, playback: PlaybackController) -> None:
        """Report its failures, stop it when the workspace changes, and close it with the window."""
        playback.failed.connect(lambda text: self.app.notify(text, "warning"))
        self.workspaces.changed.connect(playback.stop)
        self.closers.append(playback.close)
