"""The dialog that shows a test's checks, takes the organiser's choices, and saves it."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QMenu, QPlainTextEdit, QTabWidget, QWidget

from workbench.core.errors import WorkbenchError, failure_text
from workbench.core.steps import Steps, portion
from workbench.gui.app.state import AppState
from workbench.gui.compare.briefing_form import BriefingForm
from workbench.gui.compare.tables import SortableTable, TableCell
from workbench.gui.widgets import theme
from workbench.gui.widgets.buttons import add_option, button
from workbench.gui.widgets.dialog import Dialog, ask
from workbench.gui.widgets.files import choose_save_path
from workbench.gui.widgets.inputs import Choice, checkbox, line_edit
from workbench.gui.widgets.layout import column, container, grow, row
from workbench.gui.widgets.text import counted, label, menu_text, show_text, tooltip
from workbench.listening.archive import ListeningTest
from workbench.listening.briefing import Briefing
from workbench.listening.draft import Draft, DraftItem, StimulusCheck
from workbench.listening.formats import (
    CONTROLS,
    LOW_ANCHOR,
    MID_ANCHOR,
    MIXTURE,
    MOST_STIMULI,
    PAGE_SUFFIXES,
    TEST_SUFFIX,
    is_page,
)
from workbench.listening.lineup import INVERTED

TEST_FILTER = f"Listening tests (*{TEST_SUFFIX})"
_PAGE_SUFFIX = PAGE_SUFFIXES[0]
_FILTERS = {TEST_SUFFIX: TEST_FILTER, _PAGE_SUFFIX: f"Web pages (*{_PAGE_SUFFIX})"}
_KINDS = {
    (TEST_SUFFIX,): "A test for this program",
    (_PAGE_SUFFIX,): "A web page",
    (_PAGE_SUFFIX, TEST_SUFFIX): "Both",
}
_ANCHORS = {
    LOW_ANCHOR: ("3.5 kHz low-pass", "The reference, dulled, to mark the low end of the scale."),
    MID_ANCHOR: ("7 kHz low-pass", "Marks the middle of the scale, and screens listeners."),
    MIXTURE: (
        "Raw mixture",
        "For sounds that a low-pass hardly changes. In folders, name it mixture.wav.",
    ),
}
_HEADINGS = {
    "Item": "",
    "Condition": "",
    "Rate": "As it came. All of an item play at one rate.",
    "Channels": "As it came.",
    "Length": "As it came. All of an item are trimmed alike.",
    "Lag": "By how much it was late. This is taken out.",
    "Loudness": "As it came (ITU-R BS.1770).",
    "Gain": "That matches it to the reference.",
    "Also": "What else was done to it, and what could not be put right.",
}


class BuildDialog(Dialog):
    def __init__(
        self, parent: QWidget, app: AppState, draft: Draft, suggestion: Path,
        take: Callable[[ListeningTest], object],
    ) -> None:  # fmt: skip
        super().__init__(parent, "Build a listening test", "Save the test…")
        self._app, self._draft, self._take = app, draft, take
        help = "Listeners see this, so name no method in it."
        self.title = line_edit("Listening test", help, longest=80)
        self._suggestion = suggestion
        self.anchors = {name: checkbox(*texts) for name, texts in _ANCHORS.items()}
        for name, tick in self.anchors.items():
            tick.setEnabled(name in draft.conditions)
            tick.setChecked(name in draft.conditions)
            tick.toggled.connect(self._refresh)
        self.table = SortableTable("Checks", _HEADINGS, wide=len(_HEADINGS) - 1)
        # Or long names would push the numbers out of view.
        self.table.header().setMaximumSectionSize(320)
        self.log = QPlainTextEdit(readOnly=True)
        self.log.setToolTip(tooltip("Warnings, and what was done to whole items."))
        self.log.setFixedHeight(5 * self.fontMetrics().height() + 22)
        self.summary, self.problem = label("", "dim", wrap=True), label("", "warning", wrap=True)
        menu = QMenu(self)
        self.methods = {
            name: add_option(menu, menu_text(name), True, self._refresh)
            for name in draft.conditions
            if name not in CONTROLS
        }
        self._methods = button("Conditions", "Untick those to leave out.", icon="check", menu=menu)
        self._methods.setEnabled(bool(self.methods))
        self.form = BriefingForm(draft.conditions)
        self.form.changed.connect(self._check)
        for choice in (self.form.task, self.form.a, self.form.b):
            choice.chosen.connect(self._refresh)
        help = "A web page needs only a browser. Its listeners send a file back."
        self.kind = Choice(_KINDS, help)
        self._rated = container(
            row(self._methods, label("Anchors"), *self.anchors.values(), None, spacing=12)
        )
        self.tabs = QTabWidget(documentMode=True)
        self.tabs.tabBar().setDrawBase(False)
        self.tabs.addTab(container(column(self._rated, self.table, self.log, margin=8)), "Sounds")
        self.tabs.addTab(self.form, "Task, instructions and questions")
        top = row(label("Title"), self.title, label("Save as"), self.kind, spacing=12)
        self.fill(top, grow(self.tabs), self.summary, self.problem)
        self.resize(980, 640)
        self._refresh()

    def _chosen(self) -> Draft:
        if abx := self.form.abx:
            return self._draft.as_abx(*abx)
        ticks = self.anchors | self.methods
        return self._draft.without([name for name, tick in ticks.items() if not tick.isChecked()])

    def _refresh(self) -> None:
        self._rated.setEnabled(not self.form.abx)
        self._check()
        try:
            draft = self._chosen()
        except WorkbenchError:  # `_check` shows it
            draft = self._draft
        checks = [(page, check) for page in draft.items for check in page.checks]
        lines = self.table.fill([_cells(page, check) for page, check in checks])
        for line, (page, check) in zip(lines, checks, strict=True):
            line.setToolTip(
                1, tooltip(", ".join([check.name, *check.corrections, *check.warnings]))
            )
            if check.warnings:
                line.setIcon(1, theme.icon("alert", "warning"))
            if check is page.checks[0]:  # shade the first row of each item
                for index in range(len(_HEADINGS)):
                    line.setBackground(index, theme.colour("card"))
        also = len(_HEADINGS) - 1
        self.table.setColumnHidden(also, not any(line.text(also) for line in lines))
        warnings = draft.warnings()
        notes = [f"{page.name}: {note}" for page in draft.items for note in page.notes]
        self.log.setPlainText("\n".join([*(f"⚠ {line}" for line in warnings), *notes]))
        self.log.setVisible(bool(warnings or notes))

    def _check(self) -> None:
        try:
            draft, briefing = self._chosen(), self.form.briefing()
        except WorkbenchError as error:
            show_text(self.problem, str(error))
            self.confirm.setEnabled(False)
            return
        counts = [len(page.checks) for page in draft.items]
        fits = 2 <= min(counts) <= max(counts) <= MOST_STIMULI
        task = f"up to {max(counts)} sounds to rate, the hidden reference among them"
        task = f"{draft.trials} ABX trials each" if draft.trials else task
        self.summary.setText(f"{counted(len(counts), 'item')} with {task}.")
        problems = draft.warnings_for(briefing) if fits else [f"A page takes 2 to {MOST_STIMULI}."]
        show_text(self.problem, " ".join(problems))
        self.confirm.setEnabled(fits)

    def accept(self) -> None:
        """The dialog stays until the test is saved, so that a failure loses nothing typed."""
        first, *others = self.kind.value()
        suggestion = self._suggestion.with_suffix(first)
        if not (path := choose_save_path(self, "Save the test", suggestion, _FILTERS[first])):
            return
        paths = [path, *map(path.with_suffix, others)]
        for other in filter(Path.exists, paths[1:]):
            if not ask(self, f"Replace {other.name}?", "It exists.", yes="Replace"):
                return
        title = self.title.text().strip() or path.stem
        self.hide()
        self._app.tasks.start(
            f"Saving {path.name}", _written(self._chosen(), paths, title, self.form.briefing()),
            self._saved, ended=self.open, failed=lambda e: show_text(self.problem, failure_text(e)),
        )  # fmt: skip

    def reject(self) -> None:
        detail = "Your instructions, consent text and questions are not saved."
        if not self.form.has_text or ask(self, "Discard this test?", detail, yes="Discard"):
            super().reject()

    def _saved(self, tests: list[ListeningTest]) -> None:
        app, take, test = self._app, self._take, tests[-1]
        super().accept()
        names = " and ".join(each.path.name for each in tests)
        if is_page(page := tests[0].path):
            text = f"Saved {names}. Send listeners the page ({page.stat().st_size / 1e6:,.1f} MB)."
            address = QUrl.fromLocalFile(page)
            app.notify(text, "info", ("Open the page", lambda: QDesktopServices.openUrl(address)))
        else:
            text = f"Saved {names}. That one file is the whole test."
            app.notify(text, "info", ("Start the test", lambda: take(test)))
        if not is_page(test.path):
            app.settings.remember(test.path)


def _written(
    draft: Draft, paths: list[Path], title: str, briefing: Briefing
) -> Steps[list[ListeningTest]]:
    tests = []
    for index, path in enumerate(paths):
        steps = draft.write(path, title, briefing)
        tests.append((yield from portion(steps, index / len(paths), (index + 1) / len(paths))))
    return tests


def _cells(page: DraftItem, check: StimulusCheck) -> list[TableCell]:
    also = [*check.warnings, *(words for words in check.corrections if words == INVERTED)]
    return [
        page.name, check.name, (check.rate / 1000, "{:g} kHz"), (check.channels, "{}"),
        (check.seconds, "{:.3f} s"), (1000 * check.lag / page.signals[0].rate, "{:.4g} ms"),
        (check.lufs, "{:.1f} LUFS"), (check.gain_db, "{:+z.1f} dB"), ", ".join(also),
    ]  # fmt: skip
