"""The page on which a listener gives consent and answers the organiser's questions."""

from collections.abc import Callable
from itertools import pairwise

from PySide6.QtWidgets import QLineEdit, QWidget

from workbench.gui.compare.blind import centred
from workbench.gui.widgets.buttons import button
from workbench.gui.widgets.inputs import Choice, checkbox, line_edit
from workbench.gui.widgets.layout import ScrollArea, clear_layout, column, container, row
from workbench.gui.widgets.text import label, show_text
from workbench.listening.briefing import LONGEST_LINE, Briefing, Question

_HEIGHT, _WIDTH = 520, 660


class QuestionsPage(QWidget):
    """`proceed` gets each question with its answer."""

    def __init__(
        self, proceed: Callable[[list[tuple[str, str]]], object], back: Callable[[], object]
    ) -> None:
        super().__init__()
        self._briefing, self.fields = Briefing(), list[QLineEdit | Choice]()
        self._consent = label("", wrap=True)
        self.agree = checkbox("I have read this and agree to take part", "Nothing is saved before.")
        self.agree.toggled.connect(self._refresh)
        self._questions, self._needed = column(spacing=14), label("", "dim")
        content = column(self._consent, self.agree, self._questions, None, spacing=14)
        self._area = ScrollArea(content)
        help = "Go on to a page of training."
        self.next = button("Continue", help, lambda: proceed(self._answers()), role="primary")
        self.next.setMinimumWidth(110)
        self.back = button("Back", "Back to the first page.", back)
        foot = row(self.back, None, self._needed, self.next, spacing=12)
        page = column(label("Before you begin", "title"), self._area, foot, spacing=20)
        self.setLayout(column(centred(page, _WIDTH)))

    def present(self, briefing: Briefing) -> None:
        """Nothing is left of the listener before."""
        self._briefing, self.fields = briefing, list(map(self._field, briefing.questions))
        show_text(self._consent, briefing.consent)
        self.agree.setVisible(bool(briefing.consent))
        self.agree.setChecked(False)
        clear_layout(self._questions)
        for question, field in zip(briefing.questions, self.fields, strict=True):
            caption = label(question.text + " *" * question.required, wrap=True)
            self._questions.addWidget(block := container(column(caption, field)))
            block.show()  # or it would count for no height below
        self._area.fit_height(_WIDTH, _HEIGHT)
        for first, second in pairwise([self.agree, *self.fields, self.back, self.next]):
            self.setTabOrder(first, second)
        (self.agree if briefing.consent else self.fields[0]).setFocus()
        self._refresh()

    def _field(self, question: Question) -> QLineEdit | Choice:
        field: QLineEdit | Choice
        if question.choices:
            choices = {"": "Choose…"} | {choice: choice for choice in question.choices}
            field = Choice(choices, question.text, min_characters=20)
            field.currentIndexChanged.connect(self._refresh)
        else:
            field = line_edit("", question.text, longest=LONGEST_LINE)
            field.textChanged.connect(self._refresh)
        field.setAccessibleName(question.text)
        return field

    def _answers(self) -> list[tuple[str, str]]:
        return [
            (question.text, field.value() if isinstance(field, Choice) else field.text().strip())
            for question, field in zip(self._briefing.questions, self.fields, strict=True)
        ]

    def _refresh(self) -> None:
        given = dict(self._answers())
        lacks_answer = any(q.required and not given[q.text] for q in self._briefing.questions)
        lacks_consent = bool(self._briefing.consent) and not self.agree.isChecked()
        needed = "Tick the box to agree." * lacks_consent or "* needs an answer" * lacks_answer
        self._needed.setText(needed)
        self.next.setEnabled(not needed)
