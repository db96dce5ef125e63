"""The empty window: a drop target, the examples and recent files."""

from collections.abc import Callable
from functools import partial
from importlib.resources import files
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame, QPushButton, QWidget

from workbench.document.session.file import read_manifest
from workbench.document.session.format import SUFFIX
from workbench.gui.app.commands import Commands
from workbench.gui.app.settings import Settings
from workbench.gui.widgets import theme
from workbench.gui.widgets.controls import (
    action_button,
    button,
    column,
    holding,
    label,
    menu_text,
    row,
)

EXAMPLES_FOLDER = Path(str(files("workbench.sessions"))).resolve()
_RECENT_SHOWN = 4


def examples() -> list[tuple[Path, str, str]]:
    """Each example's path, title and description."""
    paths = sorted(EXAMPLES_FOLDER.glob(f"*{SUFFIX}"))
    abouts = [read_manifest(path)["example"] for path in paths]
    return [(path, a["title"], a["about"]) for path, a in zip(paths, abouts, strict=True)]


class Welcome(QWidget):
    def __init__(self, settings: Settings, commands: Commands, opener: Callable[[Path], None]):
        super().__init__()
        self._settings, self._open = settings, opener
        self.setObjectName("welcome")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        logo = label()
        logo.setPixmap(theme.application_icon().pixmap(60, 60))
        heading = column(
            label("Separation Workbench", "title"),
            label("Take a recording apart, group the parts by ear, export the stems.", "dim"),
            spacing=0,
        )
        drop = QFrame()
        drop.setObjectName("drop")
        choose = button(
            "Open a file…",
            "Open audio, video or a session.",
            commands["Open"].trigger,
            role="primary",
        )
        drop.setLayout(
            column(
                row(None, label("Drop an audio or video file anywhere in this window"), None),
                row(
                    None,
                    choose,
                    action_button(commands["Build a mixture"]),
                    action_button(commands["Remove noise live"]),
                    None,
                ),
                spacing=14,
                margin=28,
            )
        )
        self.tiles = [self._tile(*example) for example in examples()]
        self._recent = column(spacing=0)
        self._recent_heading = label("Recent", "heading")
        page = holding(
            column(
                row(logo, heading, None, spacing=16),
                drop,
                column(label("Examples", "heading"), row(*self.tiles, spacing=10)),
                column(self._recent_heading, self._recent),
                spacing=20,
            )
        )
        page.setObjectName("front")
        self.setLayout(column(None, row(None, page, None), None))

    def _tile(self, path: Path, title: str, about: str) -> QPushButton:
        tile = QPushButton()
        tile.setAccessibleName(title)
        tile.setProperty("role", "tile")
        tile.setToolTip("Open this example.")
        name = label(title)
        name.setStyleSheet("font-weight: 600")
        tile.setLayout(column(name, label(about, "dim", wrap=True), None, spacing=4, margin=12))
        tile.clicked.connect(lambda: self._open(path))
        return tile

    def showEvent(self, event: QShowEvent) -> None:
        while (item := self._recent.takeAt(0)) and (widget := item.widget()):
            widget.deleteLater()
        recent = self._settings.recent()[:_RECENT_SHOWN]
        for path in recent:
            icon = "folder-music-outline" if path.suffix == SUFFIX else "waveform"
            link = button(menu_text(path.name), str(path), partial(self._open, path), icon, "flat")
            self._recent.addWidget(link)
        self._recent_heading.setVisible(bool(recent))
