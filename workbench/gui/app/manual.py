"""The manual in a window of its own. It needs no browser and no network."""

import re
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import (
    QDesktopServices,
    QImage,
    QResizeEvent,
    QTextBlock,
    QTextCursor,
    QTextDocument,
    QTextFrameFormat,
    QTextTable,
)
from PySide6.QtWidgets import QDialog, QListWidget, QListWidgetItem, QTextBrowser, QWidget

from workbench.gui.widgets import theme
from workbench.gui.widgets.buttons import button
from workbench.gui.widgets.inputs import line_edit
from workbench.gui.widgets.layout import column, grow, row
from workbench.gui.widgets.text import tooltip

# `docs` lies beside `resources`, in a clone and in an installed package alike.
FOLDER = Path(str(files("workbench.resources"))).resolve().parent / "docs"
_FIRST = "jobs/kick.md"
_SECTIONS = {"Jobs": FOLDER / "jobs", "Reference": FOLDER / "reference", "Background": FOLDER}
_PATH = Qt.ItemDataRole.UserRole


def _anchor_of(heading: str) -> str:
    """As GitHub makes it, for which the pages' links are written."""
    return re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-")


class PageView(QTextBrowser):
    """Qt reads Markdown, but gives headings no anchors and does not fit pictures to the page."""

    def __init__(self) -> None:
        super().__init__(openLinks=False)
        self.setAccessibleName("Page of the manual")
        self.path = Path()  # of the page on show
        self.document().setDocumentMargin(18)
        self.sourceChanged.connect(self._restyle)
        self.anchorClicked.connect(self.follow)

    def follow(self, link: QUrl) -> None:
        url = self.source().resolved(link)
        if not url.isLocalFile():
            QDesktopServices.openUrl(url)
            return
        self.setSource(url, QTextDocument.ResourceType.MarkdownResource)
        for block in self._blocks():
            if block.blockFormat().headingLevel() and _anchor_of(block.text()) == url.fragment():
                top = self.document().documentLayout().blockBoundingRect(block).top()
                self.verticalScrollBar().setValue(round(top))
                break

    def _blocks(self) -> Iterator[QTextBlock]:
        return map(self.document().findBlockByNumber, range(self.document().blockCount()))

    def _restyle(self, url: QUrl) -> None:
        self.path = Path(url.toLocalFile())
        editing = QTextCursor(self.document())
        editing.beginEditBlock()  # so that the page is laid out once
        for block in self._blocks():
            if block.blockFormat().headingLevel() and block.blockNumber():
                spaced = block.blockFormat()
                spaced.setTopMargin(20)
                spaced.setBottomMargin(6)
                QTextCursor(block).setBlockFormat(spaced)
        for table in self.document().rootFrame().childFrames():
            if isinstance(table, QTextTable):
                style = table.format()
                style.setBorderCollapse(True)
                style.setBorder(1)
                style.setBorderStyle(QTextFrameFormat.BorderStyle.BorderStyle_Solid)
                style.setBorderBrush(theme.colour("line"))
                style.setCellPadding(5)
                style.setTopMargin(6)
                style.setBottomMargin(10)
                table.setFormat(style)
        self.fit_pictures()
        editing.endEditBlock()

    def fit_pictures(self) -> None:
        document, ratio = self.document(), self.devicePixelRatioF()
        cursor, room = document.find("\ufffc"), max(self.viewport().width() - 90, 100)
        while not cursor.isNull():  # that character stands for a picture
            style = cursor.charFormat().toImageFormat()
            image = QImage(self.path.parent / style.name())
            style.setWidth(min(image.width(), room))
            smooth = Qt.TransformationMode.SmoothTransformation
            scaled = image.scaledToWidth(round(style.width() * ratio), smooth)
            url = document.baseUrl().resolved(QUrl(style.name()))
            document.addResource(QTextDocument.ResourceType.ImageResource, url, scaled)
            cursor.setCharFormat(style)
            cursor = document.find("\ufffc", cursor)


class Manual(QDialog):
    """The pages are listed by their titles, under a heading for each folder."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Manual")
        self.page, self.contents = PageView(), QListWidget()
        self.contents.setAccessibleName("Pages")
        self.contents.setToolTip(tooltip("The manual's pages: worked jobs, then the reference."))
        self.contents.setFixedWidth(17 * self.fontMetrics().height())
        self.contents.setWordWrap(True)
        self.contents.setSpacing(2)
        help = "Lists the pages that have these words. Enter goes to the next place."
        self.search = line_edit("", help, "Search")
        self._texts = {path: path.read_text("utf-8") for path in FOLDER.rglob("*.md")}
        self._items: dict[Path, QListWidgetItem] = {}
        for heading, folder in _SECTIONS.items():
            self._list_pages(heading, folder)
        self.back = button("", "Back", self.page.backward, "arrow-left")
        forward = button("", "Forward", self.page.forward, "arrow-right")
        for each, signal in (
            (self.back, self.page.backwardAvailable),
            (forward, self.page.forwardAvailable),
        ):
            each.setEnabled(False)
            signal.connect(each.setEnabled)
        side = column(row(self.back, forward, self.search, spacing=2), self.contents)
        self.setLayout(row(side, grow(self.page), margin=8))
        self.resize(1100, 660)
        self.contents.currentItemChanged.connect(self._turn_to)
        self.page.sourceChanged.connect(self._mark_page)
        self.search.textChanged.connect(self._filter)
        self.search.returnPressed.connect(self._find)

    def show_page(self, name: str) -> None:
        self.show()
        self.raise_()
        self.activateWindow()
        self.page.follow(QUrl.fromLocalFile(FOLDER / name))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.page.fit_pictures()

    def _list_pages(self, heading: str, folder: Path) -> None:
        item = QListWidgetItem(heading, self.contents)
        item.setFlags(Qt.ItemFlag.NoItemFlags)
        font = theme.font()
        font.setBold(True)
        item.setFont(font)
        paths = folder.glob("*.md")
        titles = {path: self._texts[path].partition("\n")[0].lstrip("# ") for path in paths}
        for path in sorted(titles, key=lambda path: (path != FOLDER / _FIRST, titles[path])):
            self._items[path] = QListWidgetItem(titles[path], self.contents)
            self._items[path].setData(_PATH, str(path))

    def _turn_to(self, item: QListWidgetItem | None) -> None:
        if item and Path(item.data(_PATH)) != self.page.path:
            self.page.follow(QUrl.fromLocalFile(item.data(_PATH)))
            self.page.find(self.search.text())

    def _mark_page(self) -> None:
        self.contents.setCurrentItem(self._items[self.page.path])

    def _filter(self, words: str) -> None:
        for path, item in self._items.items():
            item.setHidden(words.casefold() not in " ".join(self._texts[path].casefold().split()))

    def _find(self) -> None:
        """The next place on this page, or else on the next one that is listed."""
        listed = [item for item in self._items.values() if not item.isHidden()]
        if listed and not self.page.find(self.search.text()):
            self.page.moveCursor(QTextCursor.MoveOperation.Start)
            later = [
                each for each in listed if self.contents.row(each) > self.contents.currentRow()
            ]
            self.contents.setCurrentItem((later or listed)[0])
            if not self.page.textCursor().hasSelection():
                self.page.find(self.search.text())
