"""The mixer: a card for each source."""

from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QMenu, QWidget

from workbench.document import edits
from workbench.document.run import Stem
from workbench.gui.app.playback import PlaybackController
from workbench.gui.app.state import AppState
from workbench.gui.separate.source_card import DropTarget, SourceCard
from workbench.gui.widgets.controls import Scrolling, column, label, row
from workbench.methods.method import REST


class SourcesPanel(QWidget):
    def __init__(self, app: AppState, playback: PlaybackController) -> None:
        super().__init__()
        self._app, self._playback = app, playback
        self.cards: dict[int, SourceCard] = {}
        self.menu = QMenu(self)  # what can be done with the source last touched
        self.header = row(label("Sources", "heading"), None, spacing=4)  # features add buttons
        self.footer = column()  # and controls that act on the whole mix
        self._cards = column(spacing=4)
        self.drop = DropTarget("drop", self.group_chosen)
        invitation = label("Drop here for a new source", "dim")
        invitation.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.drop.setLayout(column(invitation, margin=3))
        self._empty = label("", "dim", wrap=True)
        self.area = Scrolling(column(self._cards, self._empty, None, spacing=0))
        self.setLayout(column(self.header, self.area, self.drop, self.footer, spacing=4))
        app.chosen_changed.connect(self._refresh)  # which follows every change of the work
        playback.moved.connect(self._show_meters)

    def group_chosen(self) -> None:
        """Make a new source of the chosen components, if there are any."""
        app = self._app
        if app.run:
            run = edits.add_source(app.run, app.chosen)
            app.choose_source(run.sources[-1].id)
            app.edit_run("New source", run)

    def current_card(self) -> SourceCard:
        assert self._app.source
        card = self.cards[self._app.source.id]
        self.area.ensureWidgetVisible(card)
        return card

    def _refresh(self) -> None:
        run = self._app.run
        tracks = run.tracks if run else ()
        for gone in set(self.cards) - {track.id for track in tracks}:
            card = self.cards.pop(gone)
            self._cards.removeWidget(card)
            card.hide()
            card.deleteLater()
        for index, track in enumerate(tracks):
            if track.id not in self.cards:
                self.cards[track.id] = SourceCard(self._app, self._playback, track.id, self.menu)
            card = self.cards[track.id]
            if self._cards.indexOf(card) != index:
                self._cards.removeWidget(card)
                self._cards.insertWidget(index, card)
            card.show_source(
                track, "0" if track.id == REST else str(index + 1) if index < 9 else ""
            )
        self.drop.setVisible(run is not None)
        self._empty.setVisible(run is None)
        signal = self._app.input
        what = f"the source “{signal.name}”" if isinstance(signal, Stem) else "the recording"
        self._empty.setText(
            f"Press Run to take {what} apart. Its components then appear here, grouped into "
            "sources that you can hear, regroup and export."
        )

    def _show_meters(self) -> None:
        peaks = self._playback.peaks
        for source_id, card in self.cards.items():
            card.fader.show_peak(peaks.get(source_id, 0) if self._playback.playing else None)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.StyleChange:
            self._refresh()
