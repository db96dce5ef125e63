"""The jobs that a new step can do, in plain words, with those first that the recording suggests."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from textwrap import shorten
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QPushButton, QWidget

from workbench.core.steps import Steps
from workbench.document.precompiling.process import SUGGESTIONS
from workbench.document.recording import Recording
from workbench.document.step import Step
from workbench.gui.app import warmup
from workbench.gui.app.latest_task import LatestTask
from workbench.gui.app.state import AppState
from workbench.gui.widgets.layout import clear_layout, column
from workbench.gui.widgets.text import label, menu_text, tooltip
from workbench.methods import METHODS
from workbench.methods.method import Method

if TYPE_CHECKING:
    from workbench.document.suggestions import Suggestion


_LONGEST_JOB = 36  # characters; a plug-in's title must not widen the panel


def job_groups(plug_ins: Sequence[Method[Any]] = ()) -> dict[str, list[Method[Any]]]:
    groups: dict[str, list[Method[Any]]] = {"Clean up": [], "Take apart": [], "For teaching": []}
    cleaning, separating, teaching = groups.values()
    for method in METHODS:
        group = (
            teaching if method.for_teaching else cleaning if method.family.cleans else separating
        )
        group.append(method)
    return groups | ({"Plug-ins": list(plug_ins)} if plug_ins else {})


class JobList(QWidget):
    resized = Signal()

    def __init__(self, app: AppState, chosen: Callable[[Method[Any]], object]) -> None:
        super().__init__()
        self._app, self._chosen = app, chosen
        self._found: WeakKeyDictionary[Recording, list[Suggestion]] = WeakKeyDictionary()
        self._task, self._looked_at = LatestTask(app.tasks), 0
        self.suggested: list[Suggestion] = []
        self._suggestions, self.buttons = column(spacing=0), dict[str, QPushButton]()
        self._jobs = column(spacing=0)
        self.setLayout(column(self._suggestions, self._jobs, spacing=0))
        app.changed.connect(self._refresh)

    def show_jobs(self, groups: Mapping[str, Sequence[Method[Any]]]) -> None:
        clear_layout(self._jobs)
        self.buttons = {}
        for title, methods in groups.items():
            self._jobs.addWidget(_heading(title))
            for method in methods:
                self.buttons[method.name] = self._button(method)
                self._jobs.addWidget(self.buttons[method.name])
        self.resized.emit()

    def _button(self, method: Method[Any], reason: str = "") -> QPushButton:
        widget = QPushButton(menu_text(shorten(method.job, _LONGEST_JOB, placeholder="…")))
        widget.setProperty("role", "suggested" if reason else "job")
        widget.setToolTip(tooltip(f"{method.algorithm}. {method.summary}"))
        widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        widget.clicked.connect(lambda: self._chosen(method))
        return widget

    def _refresh(self) -> None:
        """A recording is looked at once, when it is first shown with no step selected."""
        app, version = self._app, self._app.version
        if version is None:
            self._offer([])
            return
        recording = version.recording
        is_wanted = app.step is None and not (recording.file and recording.file.is_missing)
        if is_wanted and recording not in self._found and self._looked_at != id(recording):
            self._looked_at = id(recording)
            self._task.start(_suggest(recording), partial(self._take, recording))
        elif not is_wanted:  # the user has chosen, and the fit should have the machine
            self._task.cancel()
            self._looked_at = 0
        done = [step.method for step in version.steps if isinstance(step, Step)]
        left = [each for each in self._found.get(recording, ()) if each.method not in done]
        # Ways to take it apart are only a start, for a recording that has no step yet.
        self._offer([each for each in left if each.method.family.cleans or not done])

    def _take(self, recording: Recording, suggestions: "list[Suggestion]") -> None:
        self._found[recording], self._looked_at = suggestions, 0
        self._refresh()

    def _offer(self, suggestions: "Sequence[Suggestion]") -> None:
        if list(suggestions) == self.suggested:
            return
        self.suggested = list(suggestions)
        clear_layout(self._suggestions)
        if suggestions:
            self._suggestions.addWidget(_heading("Suggested"))
        for each in suggestions:
            self._suggestions.addWidget(self._button(each.method, each.reason))
            reason = label(each.reason, "dim", wrap=True)
            reason.setContentsMargins(7, 0, 0, 4)
            self._suggestions.addWidget(reason)
        self.resized.emit()


def _heading(text: str) -> QWidget:
    heading = label(text, "heading")
    heading.setContentsMargins(0, 6, 0, 2)
    return heading


def _suggest(recording: Recording) -> "Steps[list[Suggestion]]":
    from workbench.document.suggestions import suggest  # slow to load, so on the worker

    yield from warmup.until_compiled(SUGGESTIONS)
    return (yield from suggest(recording))
