"""Under the mixer: the sensitivity and amount of `remove-sound`, and its occurrences."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QGridLayout, QListWidget, QListWidgetItem, QSizePolicy, QWidget

from workbench.core.formatting import clock_text
from workbench.gui.app.context import WindowContext
from workbench.gui.app.state import required
from workbench.gui.guidance.examples import save_sound_of
from workbench.gui.repair.review import RepairReview
from workbench.gui.widgets.buttons import button
from workbench.gui.widgets.inputs import Slider
from workbench.gui.widgets.layout import column, row
from workbench.gui.widgets.text import Readout, label
from workbench.methods.repair.family import REMOVED
from workbench.methods.repair.pictures import Repairs, State
from workbench.methods.repair.remove_sound import REMOVE_SOUND, RemoveSoundParameters

_ROWS = 6  # that the list shows at once


class OccurrencePanel(QWidget):
    def __init__(self, context: WindowContext, review: RepairReview) -> None:
        super().__init__()
        self._app, self._review = context.app, review
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        self._listed: Repairs | None = None
        self.sliders, self._values = dict[str, Slider](), dict[str, Readout]()
        settings = QGridLayout()
        for line, field in enumerate(RemoveSoundParameters.fields()):
            slider = self.sliders[field.name] = Slider(0, 100, field.default, field.help)
            slider.setMinimumWidth(60)
            slider.moved.connect(partial(self._set, field.name, field.label))
            value = self._values[field.name] = Readout("100 %")
            for place, widget in enumerate((label(field.label, "dim"), slider, value)):
                settings.addWidget(widget, line, place)
        self.list = QListWidget()
        self.list.setUniformItemSizes(True)
        self.list.setAccessibleName("Occurrences")
        self.list.setToolTip("Click one to go to it. Clear its tick to leave it in the recording.")
        self.list.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.list.setMaximumHeight(_ROWS * (self.fontMetrics().height() + 6))
        self.list.currentRowChanged.connect(review.go_to)
        self.list.itemChanged.connect(self._toggle)
        help = "Keep it as a learned sound, for other recordings."
        self.save = button(
            "Save the sound…", help, lambda: save_sound_of(context, context.app.source_of(REMOVED))
        )
        heading = label("Occurrences", "heading")
        self.setLayout(column(heading, settings, self.list, row(self.save, None), spacing=4))
        review.changed.connect(self._refresh)
        self.hide()

    def _set(self, name: str, title: str, value: int) -> None:
        step = required(self._app.fitted)
        parameters = replace(step.parameters, **{name: value})
        self._app.edit_step(title, (name, step.id), parameters=parameters)

    def _toggle(self, item: QListWidgetItem) -> None:
        self._review.go_to(self.list.row(item))
        self._review.toggle()

    def _refresh(self) -> None:
        step, repairs = self._app.fitted, self._review.repairs
        self.setVisible(bool(step and step.method is REMOVE_SOUND))
        if not (step and step.method is REMOVE_SOUND and repairs is not None):
            return
        for field in step.parameters.fields():
            value = getattr(step.parameters, field.name)
            self.sliders[field.name].show_value(value)
            self._values[field.name].setText(field.words(value))
        self.save.setEnabled(required(step.result).removed_sound() is not None)
        with QSignalBlocker(self.list):
            if repairs is not self._listed:
                self._fill(repairs)
            self.list.setCurrentRow(-1 if self._review.index is None else self._review.index)

    def _fill(self, repairs: Repairs) -> None:
        """Items are reused, so that the list keeps its place."""
        self._listed, starts = repairs, repairs.seconds[:, 0] + self._app.pictured_span[0]
        while self.list.count() > len(repairs):
            self.list.takeItem(self.list.count() - 1)
        self.list.addItems([""] * (len(repairs) - self.list.count()))
        for index, (state, score) in enumerate(
            zip(repairs.states, required(repairs.scores), strict=True)
        ):
            remark = "marked" if state == State.ADDED else f"{min(score, 1):.0%} match"
            item, ticks = self.list.item(index), Qt.CheckState
            item.setText(f"{clock_text(starts[index], 1)}  ·  {remark}")
            item.setCheckState(ticks.Unchecked if state == State.REJECTED else ticks.Checked)
