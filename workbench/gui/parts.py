"""The parts of the window that a feature can build on."""

from collections.abc import Callable
from dataclasses import dataclass, field

from PySide6.QtGui import QAction, QKeyEvent
from PySide6.QtWidgets import QMainWindow, QMenu

from workbench.gui.commands import Commands
from workbench.gui.denoising.live_takes import LiveTakes
from workbench.gui.filing import Filing
from workbench.gui.fits import Fits
from workbench.gui.monitor import Monitor
from workbench.gui.panels.cost_panel import CostPanel
from workbench.gui.panels.history import HistoryPanel
from workbench.gui.panels.method_panel import MethodPanel
from workbench.gui.panels.notices import Notices
from workbench.gui.panels.sources_panel import SourcesPanel
from workbench.gui.panels.status_bar import StatusBar
from workbench.gui.studio import Studio
from workbench.gui.viewers.stage import Stage
from workbench.gui.workspaces import Workspaces


@dataclass(frozen=True)
class Parts:
    window: QMainWindow
    workspaces: Workspaces
    studio: Studio
    monitor: Monitor
    fits: Fits
    filing: Filing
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
        looks = self.stage.looks
        action = self.commands.add(
            menu,
            name,
            lambda: looks.set(tool=name),
            keys=key,
            icon=icon,
            help=help,
            enabled=enabled,
            checked=lambda: looks.now.tool == name,
        )
        self.tools.append(action)

        def put_down_if_useless() -> None:
            if looks.now.tool == name and not enabled():
                looks.set(tool="Select")

        self.commands.on_refresh(put_down_if_useless)
