"""A lesson's text: in a panel beside its figures or, in presentation mode, as a banner above."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QWidget

from workbench.gui.widgets.layout import ScrollArea, column, container, row
from workbench.gui.widgets.text import label
from workbench.lessons.catalogue import LessonInfo

_WIDTH = 288
_SPACED_LINES = '<p style="line-height: 122%">'


def _rich(role: str = "", wrap: bool = True) -> QLabel:
    widget = label("", role, wrap)
    widget.setTextFormat(Qt.TextFormat.RichText)
    return widget


class LessonText:
    def __init__(self) -> None:
        self._title, self._banner_title = label("", "lesson", True), label("", "lesson")
        self._equation, self._banner_equation = _rich("equation"), _rich("equation", False)
        self._text, self._guide, self._paper = _rich(), _rich(), _rich("dim")
        self._page = label("", "page")
        self._equation.setAlignment(Qt.AlignmentFlag.AlignCenter)
        words = self._title, self._text, self._equation, self._page, self._guide, self._paper
        self._scrolling = ScrollArea(column(*words, None, spacing=9, margin=12))
        self.panel: QWidget = container(row(self._scrolling), "panel")
        self.panel.setFixedWidth(_WIDTH)
        self.banner: QWidget = container(row(self._banner_title, None, self._banner_equation))
        self.banner.hide()

    def show_page(self, lesson: LessonInfo, key: str) -> None:
        for title in (self._title, self._banner_title):
            title.setText(lesson.title)
        self._equation.setText(lesson.equation)
        self._banner_equation.setText(lesson.equation.replace("<br>", "&nbsp;" * 6))
        self._text.setText(_SPACED_LINES + lesson.text)
        self._page.setText(lesson.pages[key].title)
        self._guide.setText(_SPACED_LINES + lesson.pages[key].guide)
        self._paper.setText(lesson.paper)
