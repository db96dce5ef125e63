"""Saves viewers as pictures, with their axes and without the playhead."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QBuffer, QPoint, QRect, Qt
from PySide6.QtGui import QPainter, QPixmap
from PySide6.QtWidgets import QMenu, QWidget

from workbench.core.errors import explained
from workbench.document.io.files import replacing
from workbench.gui.app.context import WindowContext
from workbench.gui.app.file_actions import save_file
from workbench.gui.app.state import required
from workbench.gui.viewers.viewer import Viewer
from workbench.gui.widgets.painting import blank_pixmap, draw_text

_MARGIN = 10


def views(context: WindowContext) -> dict[str, Callable[[], QPixmap]]:
    """For each visible viewer, its name and a function that makes its picture."""
    stage = context.stage
    ruler, time, whole = stage.frequency_axis, stage.time_axis, stage.viewers
    groups: dict[str, Sequence[QWidget]] = {
        "Whole figure": whole,
        "Spectrogram": (stage.spectrogram, time, ruler),
        "Waveform": (stage.overview,),
        "Dictionary": (stage.dictionary, ruler),
        "Activations": (stage.activations, time),
        "Cost curve": context.cost_panel.charts,
        **{view.accessibleName(): (view,) for view in stage.added if view.accessibleName()},
    }
    shown = {name: [w for w in group if w.isVisible()] for name, group in groups.items()}
    pictures = {
        name: partial(_composed, context, widgets, captioned=groups[name] is whole)
        for name, widgets in shown.items()
        if widgets and widgets[0] is groups[name][0]
    }
    return {**pictures, "Window": context.window.grab}


def fill_picture_menu(context: WindowContext, menu: QMenu) -> None:
    for name, make in views(context).items():
        menu.addAction(f"{name}…", partial(_choose_and_save, context, name, make))


def save_picture(picture: QPixmap, path: Path) -> None:
    buffer = QBuffer()
    picture.save(buffer, "PNG")
    with explained(f"Cannot save {path}"), replacing(path) as file:
        file.write(buffer.data().data())


def _choose_and_save(context: WindowContext, name: str, make: Callable[[], QPixmap]) -> None:
    app, file = context.app, f"{required(context.app.recording).title} {name.lower()}.png"
    save_file(
        app,
        context.window,
        "Save picture",
        file,
        "Pictures",
        lambda path: save_picture(make(), path),
    )


def _caption(context: WindowContext) -> str:
    app, iteration = context.app, context.cost_panel.replayed_iteration
    title, step = required(app.recording).title, app.pictured_step
    when = "" if iteration is None else f", at iteration {iteration}"
    return f"{title}: {step.title}{when}" if step else title


def _composed(context: WindowContext, widgets: Sequence[QWidget], captioned: bool) -> QPixmap:
    """Draw the widgets as they lie in the window, but with the axes right beside the first."""
    stage = context.stage
    boxes = {w: QRect(w.mapTo(context.window, QPoint()), w.size()) for w in widgets}
    if widgets[0] is stage.spectrogram:
        boxes[stage.frequency_axis].moveRight(boxes[stage.spectrogram].left() - 1)
    elif widgets[0] is stage.activations:
        boxes[stage.time_axis].moveBottom(boxes[stage.activations].top() - 1)
    whole = QRect()
    for widget, box in boxes.items():
        if widget is stage.frequency_axis:  # its top is empty
            box = box.adjusted(0, box.height() - stage.spectrogram.height(), 0, 0)
        whole = whole.united(box)
    head = QRect(_MARGIN, _MARGIN, whole.width(), stage.fontMetrics().height() + _MARGIN)
    whole.adjust(-_MARGIN, -_MARGIN - captioned * head.height(), _MARGIN, _MARGIN)
    picture = blank_pixmap(whole.size(), stage.devicePixelRatioF(), "canvas")
    with stage.lanes.bare(), QPainter(picture) as painter:
        if captioned:
            draw_text(painter, head, _caption(context), "text", Qt.AlignmentFlag.AlignHCenter)
        for widget, box in boxes.items():
            own = widget.picture() if isinstance(widget, Viewer) else widget.grab()
            painter.drawPixmap(box.topLeft() - whole.topLeft(), own)
    return picture
