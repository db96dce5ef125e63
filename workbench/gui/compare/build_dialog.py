"""A test's checks, its anchors and its title, before it is written."""

from collections.abc import Callable

from PySide6.QtWidgets import QCheckBox, QLineEdit, QPlainTextEdit, QWidget

from workbench.document.files import safe_name
from workbench.gui import theme
from workbench.gui.compare.tables import Cell, Table
from workbench.gui.dialogs.base import Dialog
from workbench.gui.studio import Studio
from workbench.gui.widgets import choose_save_path, label, row, tip
from workbench.listening.archive import MOST_STIMULI, ListeningTest
from workbench.listening.building import Draft
from workbench.listening.formats import LOW_ANCHOR, MID_ANCHOR, MIXTURE, TEST_SUFFIX

TEST_FILTER = f"Listening tests (*{TEST_SUFFIX})"
_ANCHORS = {LOW_ANCHOR: "3.5 kHz low-pass", MID_ANCHOR: "7 kHz low-pass", MIXTURE: "Raw mixture"}
_HEADINGS = {
    "Item": "",
    "Condition": "",
    "Rate": "As it came. All of an item play at one rate.",
    "Channels": "As it came.",
    "Length": "As it came. All of an item are trimmed alike.",
    "Lag": "Samples by which it was late. This is taken out.",
    "Loudness": "As it came (ITU-R BS.1770).",
    "Gain": "That matches it to the reference.",
}


class BuildDialog(Dialog):
    def __init__(
        self, parent: QWidget, studio: Studio, draft: Draft, title: str,
        take: Callable[[ListeningTest], object],
    ) -> None:  # fmt: skip
        super().__init__(parent, "Build a listening test", "Save the test…")
        self._studio, self._draft, self._take = studio, draft, take
        self.title = QLineEdit("Listening test", maxLength=80)
        self.title.setToolTip(tip("Listeners see this, so name no method in it."))
        self._file_name = safe_name(title)
        self.anchors = {name: QCheckBox(words) for name, words in _ANCHORS.items()}
        for name, tick in self.anchors.items():
            tick.setEnabled(name in draft.conditions)
            tick.setChecked(name in draft.conditions)
            tick.toggled.connect(self._refresh)
        self.anchors[MIXTURE].setToolTip(
            tip("For sounds that a low-pass hardly changes. In folders, name it mixture.wav.")
        )
        self.table, self.log = Table("Checks", _HEADINGS, wide=1), QPlainTextEdit(readOnly=True)
        self.log.setFixedHeight(5 * self.fontMetrics().height() + 22)
        self.summary = label("", "dim", wrap=True)
        settings = row(
            label("Title"), self.title, label("Anchors"), *self.anchors.values(), spacing=12
        )
        self.fill(settings, self.table, self.log, self.summary)
        self.resize(900, 580)
        self._refresh()

    def _chosen(self) -> Draft:
        return self._draft.without([n for n, tick in self.anchors.items() if not tick.isChecked()])

    def _refresh(self) -> None:
        draft = self._chosen()
        checks = [(page.name, check) for page in draft.pages for check in page.checks]
        rows: list[list[Cell]] = [
            [
                item, c.name, (c.rate / 1000, "{:g} kHz"), (c.channels, "{}"),
                (c.seconds, "{:.3f} s"), (c.lag, "{}"), (c.lufs, "{:.1f} LUFS"),
                (c.gain_db, "{:+z.1f} dB"),
            ]
            for item, c in checks
        ]  # fmt: skip
        for line, (_, check) in zip(self.table.fill(rows), checks, strict=True):
            line.setToolTip(1, tip(", ".join([check.name, *check.corrections, *check.doubts])))
            if check.doubts:
                line.setIcon(1, theme.icon("alert", "warning"))
        warnings = draft.warnings()
        notes = [f"{page.name}: {note}" for page in draft.pages for note in page.notes]
        self.log.setPlainText("\n".join([*(f"⚠ {line}" for line in warnings), *notes]))
        self.log.setVisible(bool(warnings or notes))
        counts = [len(page.checks) for page in draft.pages]
        fits = 2 <= min(counts) <= max(counts) <= MOST_STIMULI
        self.summary.setText(
            f"{len(counts)} item{'s' * (len(counts) != 1)} with up to {max(counts)} sounds to "
            "rate, the hidden reference among them."
            + f" A page takes 2 to {MOST_STIMULI}."
            * (not fits)
        )
        self.confirm.setEnabled(fits)

    def accept(self) -> None:
        studio, take = self._studio, self._take

        def done(test: ListeningTest) -> None:
            studio.settings.remember(test.path)
            text = f"Saved {test.path.name}. That one file is the whole test."
            studio.notify(text, "info", ("Start the test", lambda: take(test)))

        suggestion = studio.settings.folder() / f"{self._file_name}{TEST_SUFFIX}"
        if path := choose_save_path(self, "Save the test", suggestion, TEST_FILTER):
            steps = self._chosen().write(path, self.title.text().strip() or path.stem)
            studio.tasks.start(f"Saving {path.name}", steps, done)
            super().accept()
