"""Shows notices over the status bar, where they hide none of the work and block nothing."""

from collections import defaultdict
from functools import partial

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtWidgets import QFrame, QPushButton, QWidget

from workbench.core.errors import failure_text
from workbench.gui.app.notice import Notice, NoticeLevel, Offer
from workbench.gui.app.workspaces import Workspace
from workbench.gui.widgets.buttons import button
from workbench.gui.widgets.keyboard import key_text
from workbench.gui.widgets.layout import column, discard, grow, row
from workbench.gui.widgets.text import label, menu_text, tooltip

_MOST = 3
_DONE_MS, _NOTE_MS = 6000, 25_000
_MARGIN = 1


class NoticeBar(QWidget):
    def __init__(self, over: QWidget, share: float = 1) -> None:
        """It lies at the lower left of `over`, and takes a `share` of its width."""
        super().__init__(over)
        self._over, self._share = over, share
        self._at_top = False
        self._cards: dict[str, QFrame] = {}
        self._workspace = Workspace.SEPARATE
        self._notices: dict[Workspace, dict[str, Notice]] = defaultdict(dict)  # then by text
        self._column = column(spacing=2)
        self.setLayout(self._column)
        self.hide()
        over.installEventFilter(self)

    @property
    def texts(self) -> list[str]:
        return list(self._cards)

    def show_workspace(self, name: Workspace) -> None:
        """Show its notices. Those of the previous one are kept, except for confirmations."""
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
        for earlier in list(self._notices[self._workspace].values()):
            if earlier.level == "done":  # a confirmation is not worth a second line
                self.remove(earlier.text)
        for old in self.texts[: -_MOST + 1]:
            self.remove(old)
        self._notices[self._workspace][notice.text] = notice
        card = self._cards[notice.text] = QFrame()
        card.setObjectName("notice")
        card.setProperty("level", notice.level)
        text = label(notice.text, wrap=True)
        text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        text.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        layout, dismiss = row(grow(text), spacing=10), partial(self.remove, notice.text)
        layout.setContentsMargins(8, 1, 4, 1)
        if notice.offer:
            words, accept = notice.offer
            offer = QPushButton(menu_text(words))
            offer.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            offer.setToolTip(tooltip(f"{words.rstrip('…')}, and dismiss this message."))
            offer.clicked.connect(lambda: (dismiss(), accept()))
            layout.addWidget(offer)
        layout.addWidget(button("", f"Dismiss ({key_text('Esc')})", dismiss, "close", "flat"))
        card.setLayout(layout)
        self._column.addWidget(card)
        card.show()
        if notice.level != "error":
            lifetime = _DONE_MS if notice.level == "done" else _NOTE_MS
            QTimer.singleShot(lifetime, card, dismiss)
        self._place()

    def remove(self, text: str) -> None:
        if card := self._cards.pop(text, None):
            del self._notices[self._workspace][text]
            self._column.removeWidget(card)
            discard(card)
            self._place()

    def clear(self) -> None:
        for text in self.texts:
            self.remove(text)

    def clear_everywhere(self) -> None:
        self.clear()
        self._notices.clear()

    def stand_at_top(self, at_top: bool) -> None:
        """Move to the top of the window, for when there is no status bar to lie over."""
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


class NoticeTray(QWidget):
    """A place for the notices of a window that has no status bar. It grows to fit them."""

    def __init__(self) -> None:
        super().__init__()
        self.setFixedHeight(0)
        self.bar = NoticeBar(self)
        self.bar.installEventFilter(self)

    def notify(self, text: str, level: NoticeLevel = "warning", offer: Offer | None = None) -> None:
        self.bar.add(Notice(text, level, offer))

    def report(self, error: BaseException) -> None:
        self.notify(failure_text(error), "error")

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        kinds = QEvent.Type
        if event.type() in (kinds.Resize, kinds.ShowToParent, kinds.HideToParent):
            self.setFixedHeight(self.bar.height() + 2 if self.bar.texts else 0)
        return False
