"""Messages that lie over the status bar, where they hide none of the work and block nothing."""

from collections import defaultdict

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtWidgets import QFrame, QPushButton, QWidget

from workbench.gui.app.state import Notice
from workbench.gui.app.workspaces import SEPARATE
from workbench.gui.widgets.controls import button, column, label, menu_text, row, tip
from workbench.gui.widgets.keyboard import key_text

_MOST = 3
_DONE_MS, _NOTE_MS = 6000, 25_000
_MARGIN = 1


class Notices(QWidget):
    def __init__(self, over: QWidget, share: float = 1) -> None:
        """They stand at the lower left of `over`, and take a `share` of its width at most."""
        super().__init__(over)
        self._over, self._share = over, share
        self._at_top = False
        self._cards: dict[str, QFrame] = {}
        self._workspace = SEPARATE
        self._notices: dict[str, dict[str, Notice]] = defaultdict(dict)  # by workspace and text
        self._column = column(spacing=2)
        self.setLayout(self._column)
        self.hide()
        over.installEventFilter(self)

    @property
    def texts(self) -> list[str]:
        return list(self._cards)

    def show_workspace(self, name: str) -> None:
        """The notices of the one that is left wait there, but for those that only confirm."""
        waiting = self._notices[self._workspace].items()
        kept = {text: notice for text, notice in waiting if notice.level != "done"}
        self.clear()
        self._notices[self._workspace], self._workspace = kept, name
        for notice in self._notices.pop(name, {}).values():
            self.add(notice)

    def add(self, notice: Notice) -> None:
        if notice.workspace and notice.workspace != self._workspace:
            self._notices[notice.workspace][notice.text] = notice
            return
        self.remove(notice.text)
        for old in self.texts[: -_MOST + 1]:
            self.remove(old)
        self._notices[self._workspace][notice.text] = notice
        card = self._cards[notice.text] = QFrame()
        card.setObjectName("notice")
        card.setProperty("level", notice.level)
        text = label(notice.text, wrap=True)
        text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        text.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        layout = row(spacing=10)
        layout.setContentsMargins(8, 1, 4, 1)
        layout.addWidget(text, 1)
        if notice.offer:
            words, accept = notice.offer
            offer = QPushButton(menu_text(words))
            offer.setToolTip(tip(f"{words.rstrip('…')}, and dismiss this message."))
            offer.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            offer.clicked.connect(lambda: self.remove(notice.text))
            offer.clicked.connect(lambda: accept())
            layout.addWidget(offer)
        layout.addWidget(
            button(
                "",
                f"Dismiss ({key_text('Esc')})",
                lambda: self.remove(notice.text),
                "close",
                "flat",
            )
        )
        card.setLayout(layout)
        self._column.addWidget(card)
        card.show()
        if notice.level != "error":
            lifetime = _DONE_MS if notice.level == "done" else _NOTE_MS
            QTimer.singleShot(lifetime, card, lambda: self.remove(notice.text))
        self._place()

    def remove(self, text: str) -> None:
        if card := self._cards.pop(text, None):
            del self._notices[self._workspace][text]
            self._column.removeWidget(card)
            card.hide()
            card.deleteLater()
            self._place()

    def clear(self) -> None:
        for text in self.texts:
            self.remove(text)

    def clear_everywhere(self) -> None:
        self.clear()
        self._notices.clear()

    def stand_at_top(self, at_top: bool) -> None:
        """For when there is no status bar, and the foot of the window holds controls."""
        self._at_top = at_top
        self._place()

    def _place(self) -> None:
        width = round(self._share * self._over.width()) - 2 * _MARGIN
        self._column.activate()
        height = self.heightForWidth(width)
        top = _MARGIN if self._at_top else self._over.height() - height - _MARGIN
        self.setGeometry(_MARGIN, top, width, height)
        self.setVisible(bool(self._cards))
        self.raise_()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._place()
        return False
