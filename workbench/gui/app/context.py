"""The parts of the window that a feature can build on."""

from collections.abc import Callable
from dataclasses import dataclass, field

from PySide6.QtGui import QAction, QKeyEvent
from PySide6.QtWidgets import QMainWindow, QMenu

from workbench.gui.app.commands import Commands
from workbench.gui.app.file_controller import FileController
from workbench.gui.app.notices import Notices
from workbench.gui.app.playback import PlaybackController
from workbench.gui.app.state import AppState
from workbench.gui.app.status_bar import StatusBar
from workbench.gui.app.workspaces import Workspaces
from workbench.gui.denoising.live_takes import LiveTakes
from workbench.gui.separate.cost_panel import CostPanel
from workbench.gui.separate.fits import Fits
from workbench.gui.separate.history import HistoryPanel
from workbench.gui.separate.method_panel import MethodPanel
from workbench.gui.separate.sources_panel import SourcesPanel
from workbench.gui.viewers.stage import Stage


@dataclass(frozen=True)
class WindowContext:
    window: QMainWindow
    workspaces: Workspaces
    app: AppState
    playback: PlaybackController
    fits: Fits
    file_controller: FileController
    commands: Commands
    stage: Stage
    method_panel: MethodPanel
    cost_panel: CostPanel
    history: HistoryPanel
    sources: SourcesPanel
    status: StatusBar
    notices: Notices
    live_takes: LiveTakes
    component_menu: QMenu = field(default_factory=QMenu)  # opens on a right click on components
    tools: list[QAction] = field(default_factory=list)  # on the right of the toolbar
    key_handlers: list[Callable[[QKeyEvent], bool]] = field(default_factory=list)  # True if used
    closers: list[Callable[[], object]] = field(default_factory=list)  # called as it closes

    def add_tool(
        self,
        name: str,
        key: str,
        icon: str,
        help: str,
        enabled: Callable[[], object],
        menu: str = "View",
    ) -> None:
        """A use of the mouse on the spectrogram. `stage.looks.now.tool` names the one in hand."""
        display = self.stage.display
        action = self.commands.add(
            menu,
            name,
            lambda: display.set(tool=name),
            keys=key,
            icon=icon,
            help=help,
            enabled=enabled,
            checked=lambda: display.now.tool == name,
        )
        self.tools.append(action)

        def put_down_if_useless() -> None:
            if display.now.tool == name and not enabled():
                display.set(tool="Select")

        self.commands.on_refresh(put_down_if_useless)
