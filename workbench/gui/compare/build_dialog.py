"""The dialog that shows a listening test's checks, and takes its title and anchors."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QPlainTextEdit, QWidget

from workbench.gui.app.state import AppState
from workbench.gui.compare.tables import Table, TableCell
from workbench.gui.widgets import theme
from workbench.gui.widgets.dialog import Dialog
from workbench.gui.widgets.files import choose_save_path
from workbench.gui.widgets.inputs import checkbox, line_edit
from workbench.gui.widgets.layout import row
from workbench.gui.widgets.text import counted, label, tooltip
from workbench.listening.archive import ListeningTest
from workbench.listening.building import Draft, DraftItem, StimulusCheck
from workbench.listening.formats import LOW_ANCHOR, MID_ANCHOR, MIXTURE, MOST_STIMULI, TEST_SUFFIX
from workbench.listening.lineup import INVERTED

TEST_FILTER = f"Listening tests (*{TEST_SUFFIX})"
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
        self.table = Table("Checks", _HEADINGS, wide=len(_HEADINGS) - 1)
        # Or long names would push the numbers out of view.
        self.table.header().setMaximumSectionSize(320)
        self.log = QPlainTextEdit(readOnly=True)
        self.log.setToolTip(tooltip("Warnings, and what was done to whole items."))
        self.log.setFixedHeight(5 * self.fontMetrics().height() + 22)
        self.summary = label("", "dim", wrap=True)
        settings = label("Title"), self.title, label("Anchors"), *self.anchors.values()
        self.fill(row(*settings, spacing=12), self.table, self.log, self.summary)
        self.resize(980, 600)
        self._refresh()

    def _chosen(self) -> Draft:
        return self._draft.without([n for n, tick in self.anchors.items() if not tick.isChecked()])

    def _refresh(self) -> None:
        draft = self._chosen()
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
        counts = [len(page.checks) for page in draft.items]
        fits = 2 <= min(counts) <= max(counts) <= MOST_STIMULI
        self.summary.setText(
            f"{counted(len(counts), 'item')} with up to {max(counts)} sounds to rate, the hidden "
            "reference among them." + ("" if fits else f" A page takes 2 to {MOST_STIMULI}.")
        )
        self.confirm.setEnabled(fits)

    def accept(self) -> None:
        app, take = self._app, self._take

        def done(test: ListeningTest) -> None:
            app.settings.remember(test.path)
            text = f"Saved {test.path.name}. That one file is the whole test."
            app.notify(text, "info", ("Start the test", lambda: take(test)))

        if path := choose_save_path(self, "Save the test", self._suggestion, TEST_FILTER):
            steps = self._chosen().write(path, self.title.text().strip() or path.stem)
            app.tasks.start(f"Saving {path.name}", steps, done)
            super().accept()


def _cells(page: DraftItem, check: StimulusCheck) -> list[TableCell]:
    also = [*check.warnings, *(words for words in check.corrections if words == INVERTED)]
    return [
        page.name, check.name, (check.rate / 1000, "{:g} kHz"), (check.channels, "{}"),
        (check.seconds, "{:.3f} s"), (1000 * check.lag / page.signals[0].rate, "{:.4g} ms"),
        (check.lufs, "{:.1f} LUFS"), (check.gain_db, "{:+z.1f} dB"), ", ".join(also),
    ]  # fmt: skip
