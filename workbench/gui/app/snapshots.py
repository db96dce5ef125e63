"""Saves viewers as PNG or SVG, with their axes and without the playhead."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QBuffer, QPoint, QRect, Qt
from PySide6.QtGui import QPainter, QPixmap, QRegion
from PySide6.QtWidgets import QLabel, QMenu, QWidget

from workbench.core.errors import explained
from workbench.document.io.files import replacing
from workbench.gui.app.context import WindowContext
from workbench.gui.app.file_actions import save_file
from workbench.gui.app.state import required
from workbench.gui.viewers.viewer import Viewer
from workbench.gui.widgets import theme
from workbench.gui.widgets.painting import blank_pixmap, draw_text, svg_device
from workbench.gui.widgets.text import menu_text

_MARGIN = 10


class Composition:
    """Widgets as they lie in the window, but with the stage's axes right beside the first."""

    def __init__(
        self, context: WindowContext, widgets: Sequence[QWidget], caption: str = ""
    ) -> None:
        stage, self._lanes, self._caption = context.stage, context.stage.lanes, caption
        boxes = {w: QRect(w.mapTo(w.window(), QPoint()), w.size()) for w in widgets}
        if widgets[0] is stage.spectrogram:
            boxes[stage.frequency_axis].moveRight(boxes[stage.spectrogram].left() - 1)
        elif widgets[0] is stage.activations:
            boxes[stage.time_axis].moveBottom(boxes[stage.activations].top() - 1)
        whole = QRect()
        for widget, box in boxes.items():
            if widget is stage.frequency_axis:  # its top is empty
                box = box.adjusted(0, box.height() - stage.spectrogram.height(), 0, 0)
            whole = whole.united(box)
        self._head = QRect(_MARGIN, _MARGIN, whole.width(), stage.fontMetrics().height() + _MARGIN)
        whole.adjust(-_MARGIN, -_MARGIN - bool(caption) * self._head.height(), _MARGIN, _MARGIN)
        self.boxes = {widget: box.translated(-whole.topLeft()) for widget, box in boxes.items()}
        self._size, self._ratio = whole.size(), widgets[0].devicePixelRatioF()

    def pixmap(self) -> QPixmap:
        picture = blank_pixmap(self._size, self._ratio)
        with QPainter(picture) as painter:
            self._paint(painter)
        return picture

    def svg(self, title: str) -> bytes:
        buffer = QBuffer()
        drawing = svg_device(buffer, self._size, title)
        with QPainter(drawing) as painter:
            self._paint(painter)
        return bytes(buffer.data().data())

    def _paint(self, painter: QPainter) -> None:
        painter.fillRect(QRect(QPoint(), self._size), theme.colour("canvas"))
        painter.setFont(theme.font())
        draw_text(painter, self._head, self._caption, "text", Qt.AlignmentFlag.AlignHCenter)
        with self._lanes.bare():
            for widget, box in self.boxes.items():
                # Of a panel, only its viewers and its words are drawn, and not its controls.
                parts = [widget] if isinstance(widget, Viewer) else widget.findChildren(QWidget)
                for part in filter(QWidget.isVisible, parts):
                    _draw(painter, part, box.topLeft() + part.mapTo(widget, QPoint()))


def _draw(painter: QPainter, widget: QWidget, corner: QPoint) -> None:
    painter.save()
    painter.translate(corner)
    if isinstance(widget, Viewer):
        painter.fillRect(widget.rect(), theme.colour(widget.background))
        widget.draw_whole(painter)
    elif isinstance(widget, QLabel):
        widget.render(painter, QPoint(), QRegion(), QWidget.RenderFlag.DrawChildren)
    painter.restore()


def whole_figure(context: WindowContext) -> Composition:
    app, iteration = context.app, context.cost_panel.replayed_iteration
    title, step = required(app.recording).title, app.pictured_step
    when = "" if iteration is None else f", at iteration {iteration}"
    shown = [widget for widget in context.stage.viewers if widget.isVisible()]
    return Composition(context, shown, f"{title}: {step.title}{when}" if step else title)


def views(context: WindowContext) -> dict[str, Composition]:
    """Every viewer with a name that is on show, in any workspace, and the stage as a whole."""
    stage = context.stage
    ruler, time = stage.frequency_axis, stage.time_axis
    others = (view for view in context.window.findChildren(Viewer) if view not in stage.viewers)
    named = (view for view in (*stage.added, *others) if view.isVisible())
    groups: dict[str, Sequence[QWidget]] = {
        "Spectrogram": (stage.spectrogram, time, ruler),
        "Waveform": (stage.overview,),
        "Dictionary": (stage.dictionary, ruler),
        "Activations": (stage.activations, time),
        "Cost curve": context.cost_panel.charts,
        **{view.accessibleName(): (view,) for view in named if view.accessibleName()},
    }
    shown = {
        name: Composition(context, [widget for widget in group if widget.isVisible()])
        for name, group in groups.items()
        if group[0].isVisible()
    }
    return {"Whole figure": whole_figure(context), **shown} if stage.isVisible() else shown


def fill_picture_menu(context: WindowContext, suffix: str, menu: QMenu) -> None:
    names = [*views(context), *(["Window"] if suffix == ".png" else [])]
    for name in names:
        menu.addAction(f"{menu_text(name)}…", partial(_choose_and_save, context, name, suffix))
    if not names:
        menu.addAction("No chart is on show").setEnabled(False)


def _choose_and_save(context: WindowContext, name: str, suffix: str) -> None:
    app, view, buffer = context.app, views(context).get(name), QBuffer()
    if view and suffix == ".svg":
        buffer.setData(view.svg(name))
    else:
        (view.pixmap() if view else context.window.grab()).save(buffer, "PNG")

    def write(path: Path) -> None:
        with explained(f"Cannot save {path}"), replacing(path) as file:
            file.write(buffer.data().data())

    title = f"{app.recording.title} " if app.recording and context.stage.isVisible() else ""
    save_file(app, context.window, "Save picture", title + name.lower() + suffix, "Pictures", write)
