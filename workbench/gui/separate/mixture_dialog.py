"""Building a mixture from several files."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import TypeVar

from PySide6.QtWidgets import QGridLayout, QWidget

from workbench.core.errors import failure_text
from workbench.core.limits import MAX_HOURS
from workbench.core.steps import Steps
from workbench.document.io.opening import open_recording, open_recordings
from workbench.document.mixture import mix
from workbench.document.recording import MixturePart, Recording
from workbench.document.version import Version
from workbench.gui.app.state import AppState
from workbench.gui.app.tasks import Task
from workbench.gui.widgets.buttons import button
from workbench.gui.widgets.dialog import Dialog
from workbench.gui.widgets.files import FileDrop, choose_file, choose_files
from workbench.gui.widgets.inputs import Choice, Number, Slider, checkbox, line_edit
from workbench.gui.widgets.layout import container, row, set_visible
from workbench.gui.widgets.text import Readout, elided, label, menu_text, tooltip
from workbench.methods.unmixing.pictures import pan_text

T = TypeVar("T")
_HEADINGS = ("File", "Gain", "Enters at", "From", "To", "Place", "")
_PLACES = {"own": "As it is", "pan": "Panned", "room": "In a room"}
_PLACE_WIDTH = 190


class PartRow:
    """The controls for one file of the mixture."""

    def __init__(
        self,
        recording: Recording,
        removed: Callable[["PartRow"], None],
        wants_response: Callable[["PartRow"], None],
    ) -> None:
        self._recording, self._wants_response = recording, wants_response
        self.response: Recording | None = None
        name = label()
        name.setText(elided(name, recording.name, 200))
        name.setToolTip(tooltip(f"{recording.name}\n{recording.rate} Hz, {recording.channels} ch."))
        self.gain = Number(-120, 60, 1, "dB", "Its gain in the mixture.")
        self.offset = Number(0, MAX_HOURS * 3600, 3, "s", "When it enters the mixture.")
        self.start = Number(0, recording.seconds, 3, "s", "Leave out what comes before this.")
        self.stop = Number(0, recording.seconds, 3, "s", "Leave out what comes after this.")
        self.stop.setValue(recording.seconds)
        numbers = self.gain, self.offset, self.start, self.stop
        for number in numbers:
            number.setFixedWidth(80)
        help = "Keep its channels, pan it, or play it through a room's impulse response."
        self.place = Choice(_PLACES, help)
        self.place.chosen.connect(self._placed)
        self.pan = Slider(-100, 100, 0, "Its place from left to right. Double-click centres it.")
        self._pan_text = Readout("100% right")
        self.pan.valueChanged.connect(self._refresh)
        help = "An impulse response, with a channel for each microphone."
        self.choose_response = button("Choose…", help, partial(wants_response, self))
        self.choose_response.setFixedWidth(_PLACE_WIDTH)
        details = container(row(self.pan, self._pan_text, self.choose_response))
        details.setFixedWidth(_PLACE_WIDTH)
        remove = button("", "Remove this file.", partial(removed, self), "close", "flat")
        self.widgets: tuple[QWidget, ...] = (name, *numbers, self.place, details, remove)
        self._refresh()

    def set_response(self, response: Recording) -> None:
        self.response = response
        text = elided(self.choose_response, response.name, _PLACE_WIDTH - 30)
        self.choose_response.setText(menu_text(text))

    @property
    def lacks_response(self) -> bool:
        return self.place.value() == "room" and self.response is None

    def _placed(self) -> None:
        self._refresh()
        if self.lacks_response:
            self._wants_response(self)

    def _refresh(self) -> None:
        set_visible(self.place.value() == "pan", self.pan, self._pan_text)
        self.choose_response.setVisible(self.place.value() == "room")
        self._pan_text.setText(pan_text(self.pan.value() / 100))

    def part(self) -> MixturePart:
        stop = self.stop.value() if self.stop.value() < self.stop.maximum() else None
        times = self.offset.value(), self.start.value(), stop
        pan = self.pan.value() / 100 if self.place.value() == "pan" else None
        response = self.response if self.place.value() == "room" else None
        return MixturePart(self._recording, self.gain.value(), *times, pan, response)


class MixtureDialog(Dialog):
    def __init__(self, parent: QWidget, app: AppState, recordings: Iterable[Recording] = ()):
        super().__init__(parent, "Build a mixture", "Build")
        self._app = app
        self._tasks: list[Task] = []
        self._rooms = app.settings.folder  # where the last response was found
        self.rows: list[PartRow] = []
        FileDrop(self, self.add_files)
        self.setMinimumWidth(940)
        self._grid = QGridLayout()
        self._grid.setColumnStretch(0, 1)
        for index, heading in enumerate(_HEADINGS):
            self._grid.addWidget(label(heading, "heading"), 0, index)
        help = "Scale the other files together to reach this ratio."
        self.use_snr = checkbox("Put the first file above the others by an SNR of", help)
        self.snr = Number(-60, 60, 1, "dB", "The first file's energy over that of all the others.")
        self.snr.setEnabled(False)
        self.use_snr.toggled.connect(self.snr.setEnabled)
        self.name = line_edit("Mixture", "What the mixture is called in the history.")
        self.message = label("", "dim", wrap=True)
        add = row(button("Add files…", "Or drop them here.", self._choose, "plus"), None)
        snr, name = row(self.use_snr, self.snr, None), row(label("Name"), self.name)
        self.fill(self._grid, add, snr, name, self.message, None)
        self._add(list(recordings))

    def add_files(self, paths: Sequence[Path]) -> None:
        self._start("Opening", open_recordings(paths), self._add)

    def _choose(self) -> None:
        if paths := choose_files(self, "Add files", self._app.settings.folder):
            self.add_files(paths)

    def _choose_response(self, part_row: PartRow) -> None:
        def opened(response: Recording) -> None:
            if part_row in self.rows:
                part_row.set_response(response)
            self._refresh(response.notices)

        if path := choose_file(self, "Impulse response", self._rooms):
            self._rooms = path.parent
            self._start("Opening", open_recording(path), opened)

    def _start(self, title: str, steps: Steps[T], done: Callable[[T], None]) -> None:
        self.message.setText(f"{title}…")
        self.confirm.setEnabled(False)
        self._tasks.append(self._app.tasks.start(title, steps, done, failed=self._fail))

    def _fail(self, error: BaseException) -> None:
        self._refresh([failure_text(error)])

    def _add(self, recordings: Sequence[Recording]) -> None:
        for recording in recordings:
            self.rows.append(PartRow(recording, self._remove, self._choose_response))
            line = self._grid.rowCount()
            for index, widget in enumerate(self.rows[-1].widgets):
                self._grid.addWidget(widget, line, index)
        self._refresh([notice for recording in recordings for notice in recording.notices])

    def _remove(self, part_row: PartRow) -> None:
        self.rows.remove(part_row)
        for widget in part_row.widgets:
            widget.deleteLater()
        self._refresh([])

    def _refresh(self, notices: Sequence[str]) -> None:
        advice = "The files stay in the session as references." if self.rows else "Add some files."
        self.message.setText(" ".join(notices) or advice)
        self.confirm.setEnabled(bool(self.rows))

    def accept(self) -> None:
        if any(each.lacks_response for each in self.rows):
            self._refresh(["Choose an impulse response for each file that is in a room."])
            return
        parts = [each.part() for each in self.rows]
        snr = self.snr.value() if self.use_snr.isChecked() else None
        self._start("Mixing", mix(self.name.text().strip() or "Mixture", parts, snr), self._on_done)

    def _on_done(self, mixture: Recording) -> None:
        self._app.edit("Build mixture", self._app.state.adding(Version(mixture)))
        super().accept()

    def reject(self) -> None:
        for task in self._tasks:
            task.cancel()
        super().reject()
