"""The organiser's form: the kind of test, what to rate, instructions, consent and questions."""

from collections.abc import Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLayout, QPlainTextEdit, QWidget

from workbench.gui.widgets.inputs import Choice, Number, line_edit
from workbench.gui.widgets.layout import column, container, form_layout, grow, row
from workbench.gui.widgets.text import label, tooltip
from workbench.listening.briefing import ATTRIBUTES, BANDS, QUALITY, Briefing, typed_briefing
from workbench.listening.formats import DEFAULT_TRIALS, FEWEST_TRIALS, MOST_TRIALS

OWN, ABX = "own", "abx"
_QUESTIONS = "Age\nYou listen on * | headphones | speakers"


class BriefingForm(QWidget):
    changed = Signal()

    def __init__(self, conditions: Sequence[str]) -> None:
        super().__init__()
        tasks = {name: f"Rate {name}" for name in ATTRIBUTES}
        tasks |= {OWN: "Rate something else", ABX: "Tell two apart (ABX)"}
        self.task = Choice(tasks, "What listeners do on each item.")
        help = "Listeners read this above the scales. Change it to rate something else."
        self.attribute = line_edit(ATTRIBUTES[QUALITY], help, "Rate how natural each voice is.")
        help = "Five labels from worst to best, or the two ends, with bars between them."
        self.scale = line_edit("", help, " | ".join(BANDS))
        names = {name: name for name in conditions}
        self.a, self.b = (Choice(names, "One of the two.", min_characters=16) for _ in "ab")
        self.b.setCurrentIndex(min(1, len(names) - 1))
        self.trials = Number(FEWEST_TRIALS, MOST_TRIALS, 0, "trials", "On each item.")
        self.trials.setValue(DEFAULT_TRIALS)
        self.instructions = _text_box("Listeners read this on the first page.", "Optional")
        help = "Listeners must agree to this before anything is recorded."
        self.consent = _text_box(help, f"Optional. {help}")
        help = "One on each line. A star makes an answer required, and bars come before choices."
        self.questions = _text_box(help, f"Optional. {help} For example:\n{_QUESTIONS}")
        self._rating = container(row(grow(self.attribute, 3), label("Scale"), grow(self.scale, 2)))
        self._abx = container(row(self.a, label("and"), self.b, self.trials, None))
        fields: dict[str, QWidget | QLayout] = {
            "Task": row(self.task, grow(self._rating), grow(self._abx)),
            "Instructions": self.instructions,
            "Consent": self.consent,
            "Questions": self.questions,
        }
        self.setLayout(column(form_layout(fields), margin=8))
        self._abx.hide()
        self.task.chosen.connect(self._choose_task)
        self.attribute.textEdited.connect(lambda: self.task.set_value(OWN))
        for signal in (
            self.task.chosen, self.a.chosen, self.b.chosen, self.trials.valueChanged,
            self.attribute.textEdited, self.scale.textEdited, self.instructions.textChanged,
            self.consent.textChanged, self.questions.textChanged,
        ):  # fmt: skip
            signal.connect(self.changed)

    @property
    def abx(self) -> tuple[str, str, int] | None:
        """The two conditions and the number of trials, if the task is ABX."""
        chosen = self.a.value(), self.b.value(), round(self.trials.value())
        return chosen if self.task.value() == ABX else None

    @property
    def has_text(self) -> bool:
        return any(box.toPlainText() for box in (self.instructions, self.consent, self.questions))

    def briefing(self) -> Briefing:
        """Raises `WorkbenchError` if something has to be put right."""
        attribute = self.attribute.text() if self.task.value() == OWN else self.task.value()
        rated = (QUALITY, "") if self.abx else (attribute, self.scale.text())
        texts = self.instructions.toPlainText(), self.consent.toPlainText()
        return typed_briefing(*texts, self.questions.toPlainText().splitlines(), *rated)

    def _choose_task(self, task: str) -> None:
        self._rating.setVisible(task != ABX)
        self._abx.setVisible(task == ABX)
        self.attribute.setText(ATTRIBUTES.get(task, ""))
        self.attribute.setCursorPosition(0)


def _text_box(help: str, placeholder: str) -> QPlainTextEdit:
    box = QPlainTextEdit(placeholderText=placeholder, tabChangesFocus=True)
    box.setToolTip(tooltip(help))
    return box
