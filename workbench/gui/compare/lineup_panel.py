"""The line-up's cards, each with what was done to it, and the settings that all share."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtGui import QContextMenuEvent, QMouseEvent
from PySide6.QtWidgets import QCheckBox, QFrame, QMenu, QWidget

from workbench.core.limits import MAX_HOURS
from workbench.document.run import Run, Stem
from workbench.gui.app.state import AppState
from workbench.gui.compare.bench import Bench, colour_of
from workbench.gui.compare.deck import DIGITS
from workbench.gui.separate.source_card import NameEdit, swatch
from workbench.gui.widgets import theme
from workbench.gui.widgets.controls import (
    Number,
    Scrolling,
    button,
    column,
    label,
    menu_text,
    restyle,
    row,
    tip,
)
from workbench.listening.entries import with_source
from workbench.listening.lineup import Stimulus


class Card(QFrame):
    def __init__(self, bench: Bench, index: int, stimulus: Stimulus, stale: bool) -> None:
        super().__init__()
        self._bench, self._index, self._entry = bench, index, stimulus.entry
        self.setObjectName("card")
        digit = DIGITS[index : index + 1]
        key = button(
            "", f"Hear it ({digit or 'arrow keys'})", partial(bench.hear, index), "circle", "flat"
        )
        key.setIcon(swatch(theme.ink(colour_of(index)), str(index + 1)))
        self.name = NameEdit(self._rename)
        self.name.setProperty("light", True)  # these names are long
        self.name.show_name(self._entry.name)
        self._more = button(
            "", "Make it the reference, rename, remove…", self._open_menu, "dots-vertical", "flat"
        )
        self._more.setIcon(theme.icon("dots-vertical", "dim"))
        words = ["reference"] * (index == 0)
        if stimulus.lufs > -1000:
            words.append(f"{stimulus.lufs:.1f} LUFS".replace("-", "−"))
        self.remark = label(", ".join([*words, *stimulus.corrections]), "dim", wrap=True)
        self.remark.setToolTip(tip("Its loudness as it came (ITU-R BS.1770), and each correction."))
        doubts = [*stimulus.warnings, *["as it was; the source has changed since"] * stale]
        self.doubt = label(", ".join(doubts), "warning", wrap=True)
        layout = column(row(key, self.name, self._more, spacing=2), spacing=0, margin=3)
        for line in (self.remark, self.doubt):
            if line.text():
                line.setContentsMargins(5, 0, 4, 2)
                layout.addWidget(line)
        self.setLayout(layout)

    def menu(self) -> QMenu:
        bench, entry, menu = self._bench, self._entry, QMenu(self.window())
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addAction("Make it the reference", partial(bench.make_reference, entry))
        if run := entry.run:
            sources = menu.addMenu("Use another source")
            for track in run.tracks:
                other = with_source(entry, track.id)
                sources.addAction(menu_text(track.name), partial(bench.swap, entry, other))
        menu.addAction("Rename\tF2", self.name.begin)
        menu.addAction("Remove\tDel", partial(bench.swap, entry, None))
        return menu

    def _rename(self, name: str) -> None:
        if name.strip() not in ("", self._entry.name):
            self._bench.swap(self._entry, replace(self._entry, name=name.strip()))
        self.name.show_name(name.strip() or self._entry.name)

    def _open_menu(self) -> None:
        self.menu().popup(self._more.mapToGlobal(QPoint(0, self._more.height())))

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        self.menu().popup(event.globalPos())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._bench.hear(self._index)


class LineupPanel(QWidget):
    def __init__(self, bench: Bench, app: AppState) -> None:
        super().__init__()
        self._bench, self._app = bench, app
        self.cards: list[Card] = []
        self._seconds = 0.0  # of the excerpt, which keeps its length if its start passes its end
        self._cards, self.notes = column(spacing=4), label("", "dim", wrap=True)
        self._area = Scrolling(column(self._cards, None))
        self.align, self.match = QCheckBox("Align in time"), QCheckBox("Match loudness")
        self.align.setToolTip(tip("Move outside files by up to 1 s, to fit the reference."))
        self.match.setToolTip(tip("Bring each to the reference's loudness (ITU-R BS.1770)."))
        self.align.clicked.connect(lambda on: bench.treat(align=on))
        self.match.clicked.connect(lambda on: bench.treat(match=on))
        self.start, self.stop = (
            Number(0, 3600 * MAX_HOURS, 3, "s", f"Where the excerpt {verb}, in the reference.")
            for verb in ("starts", "ends")
        )
        for box in (self.align, self.match):
            box.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        for end in (self.start, self.stop):
            end.setFixedWidth(80)
            end.valueChanged.connect(self._cut)
            end.editingFinished.connect(end.clearFocus)  # or it would keep the digits
        clear = button("Clear", "Empty the line-up.", lambda: bench.arrange([]), role="flat")
        self.setLayout(
            column(
                row(label("Line-up", "heading"), None, clear), self._area, self.notes,
                row(self.align, self.match, None),
                row(label("Excerpt"), None, self.start, label("to"), self.stop),
            )
        )  # fmt: skip
        bench.changed.connect(self._rebuild)
        bench.deck.changed.connect(self._mark)

    def _cut(self) -> None:
        start, stop = self.start.value(), self.stop.value()
        self._bench.treat(span=(start, stop if stop > start else start + self._seconds))

    def _is_stale(self, stimulus: Stimulus) -> bool:
        stem = stimulus.entry.signal
        run = self._app.work.entry(stem.run.id) if isinstance(stem, Stem) else None
        return isinstance(stem, Stem) and isinstance(run, Run) and not stem.is_current(run)

    def _rebuild(self) -> None:
        bench, lineup = self._bench, self._bench.lineup
        for card in self.cards:
            self._cards.removeWidget(card)
            card.hide()
            card.deleteLater()
        stimuli = lineup.stimuli if lineup else ()
        self.cards = [Card(bench, i, each, self._is_stale(each)) for i, each in enumerate(stimuli)]
        for card in self.cards:
            self._cards.addWidget(card)
        self.notes.setText(" ".join(lineup.notes) if lineup else "")
        self.notes.setVisible(bool(self.notes.text()))
        self.align.setChecked(bench.treatment.align)
        self.match.setChecked(bench.treatment.match)
        start, stop = bench.treatment.span
        stop = min(stop, max((each.entry.signal.seconds for each in stimuli), default=stop))
        self._seconds = stop - start
        for end, value in ((self.start, start), (self.stop, stop)):
            end.blockSignals(True)
            end.setValue(value)
            end.blockSignals(False)
        self._mark()

    def _mark(self) -> None:
        for index, card in enumerate(self.cards):
            restyle(card, "chosen", index == self._bench.deck.track)
            if index == self._bench.deck.track and card.isVisible():
                self._area.ensureWidgetVisible(card, 0, 0)

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Show, QEvent.Type.StyleChange):
            self._rebuild()
        return super().event(event)
