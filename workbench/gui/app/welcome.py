"""The welcome page: a drop target, the examples and recent files."""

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
from workbench.gui.app.settings import UserSettings
from workbench.gui.widgets import theme
from workbench.gui.widgets.buttons import action_button, button
from workbench.gui.widgets.layout import clear_layout, column, container, row
from workbench.gui.widgets.text import label, menu_text

EXAMPLES_FOLDER = Path(str(files("workbench.sessions"))).resolve()
_RECENT_SHOWN = 4


def examples() -> list[tuple[Path, str, str]]:
    """Each example's path, title and description."""
    paths = sorted(EXAMPLES_FOLDER.glob(f"*{SUFFIX}"))
    abouts = [read_manifest(path)["example"] for path in paths]
    return [(path, a["title"], a["about"]) for path, a in zip(paths, abouts, strict=True)]


def drop_zone(invitation: str, *buttons: QWidget) -> QFrame:
    """A dashed frame that invites the user to drop files, with buttons for other ways to start."""
    frame = QFrame()
    frame.setObjectName("drop")
    rows = row(None, label(invitation), None), row(None, *buttons, None)
    frame.setLayout(column(*rows, spacing=14, margin=28))
    return frame


class Welcome(QWidget):
    def __init__(self, settings: UserSettings, commands: Commands, opener: Callable[[Path], None]):
        super().__init__()
        self._settings, self._open = settings, opener
        self.setObjectName("welcome")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        logo = label()
        logo.setPixmap(theme.application_icon().pixmap(60, 60))
        heading = column(
            label("Separation Workbench", "title"),
            label("Split a song, clean up speech, or take any recording apart by ear.", "dim"),
            spacing=0,
        )
        choose, help = commands["file.open"].trigger, "Open audio, video or a session."
        drop = drop_zone(
            "Drop an audio or video file, or a folder of stems, anywhere in this window",
            button("Open a file…", help, choose, role="primary"),
            action_button(commands["file.mixture"]),
            action_button(commands["file.live"]),
        )
        self.example_buttons = [self._example_button(*example) for example in examples()]
        self._recent = column(spacing=0)
        self._recent_heading = label("Recent", "heading")
        page = column(
            row(logo, heading, None, spacing=16),
            drop,
            column(label("Examples", "heading"), row(*self.example_buttons, spacing=10)),
            column(self._recent_heading, self._recent),
            spacing=20,
        )
        self.setLayout(column(None, row(None, container(page, "front"), None), None))

    def _example_button(self, path: Path, title: str, about: str) -> QPushButton:
        widget = QPushButton()
        widget.setAccessibleName(title)
        widget.setToolTip("Open this example.")
        widget.setProperty("role", "tile")
        name = label(title)
        name.setStyleSheet("font-weight: 600")
        widget.setLayout(column(name, label(about, "dim", wrap=True), None, spacing=4, margin=12))
        widget.clicked.connect(lambda: self._open(path))
        return widget

    def showEvent(self, event: QShowEvent) -> None:
        clear_layout(self._recent)
        recent = self._settings.recent[:_RECENT_SHOWN]
        for path in recent:
            icon = "folder-music-outline" if path.suffix == SUFFIX else "waveform"
            link = button(menu_text(path.name), str(path), partial(self._open, path), icon, "flat")
            self._recent.addWidget(link)
        self._recent_heading.setVisible(bool(recent))
