"""A lesson's text: in a panel beside its figures or, in presentation mode, as a banner above."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QWidget

from workbench.gui.lessons.formula_card import FormulaCard
from workbench.gui.widgets.layout import ScrollArea, column, container, grow, row
from workbench.gui.widgets.text import label, show_text
from workbench.lessons.catalogue import LessonInfo
from workbench.lessons.experiment import Experiment

_WIDTH = 304
_SPACED_LINES = '<p style="line-height: 112%">'


def _rich(role: str = "") -> QLabel:
    widget = label("", role, wrap=True)
    widget.setTextFormat(Qt.TextFormat.RichText)
    return widget


class LessonText:
    def __init__(self) -> None:
        self._title, self._banner_title = (label("", "lesson", True) for _ in range(2))
        self.formulas, self.banner_formulas = FormulaCard(), FormulaCard(inline=True)
        self.text, self.guide, self._paper = _rich(), _rich(), _rich("dim")
        self._page, self.in_use = label("", "page"), label("", "dim", wrap=True, clip=True)
        words = self._title, self.in_use, self.text, self.formulas, self._page, self.guide
        self._scrolling = ScrollArea(column(*words, self._paper, None, spacing=7, margin=10))
        self.panel: QWidget = container(row(self._scrolling), "panel")
        self.panel.setFixedWidth(_WIDTH)
        self.banner = container(row(self._banner_title, grow(self.banner_formulas, 4), spacing=12))
        self.banner.hide()

    def show_page(self, lesson: LessonInfo, key: str, experiment: Experiment | None) -> None:
        """The formulas follow the experiment's controls, and the words its sounds."""
        own = experiment.sounds_in_use() if experiment else {}
        for title in (self._title, self._banner_title):
            title.setText(lesson.title)
        for card in (self.formulas, self.banner_formulas):
            card.show_formulas(lesson.formulas_for(key, experiment) if experiment else [])
        show_text(self.in_use, "\n".join(f"{r.capitalize()}: {about}." for r, about in own.items()))
        page = lesson.page(key, bool(own))
        self.text.setText(_SPACED_LINES + ((own and lesson.own_text) or lesson.text))
        self._page.setText(page.title)
        self.guide.setText(_SPACED_LINES + page.guide)
        self._paper.setText(lesson.paper)
