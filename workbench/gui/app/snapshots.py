"""Saving views as pictures, with their axes and without the playhead."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QBuffer, QPoint, QRect, Qt
from PySide6.QtGui import QPainter, QPixmap
from PySide6.QtWidgets import QMenu, QWidget

from workbench.core.errors import explained
from workbench.document.io.files import replacing, safe_name
from workbench.gui.app.context import WindowContext
from workbench.gui.viewers.canvas import Canvas
from workbench.gui.widgets import theme
from workbench.gui.widgets.controls import choose_save_path

_MARGIN = 10
_WHOLE = "Whole figure"


def views(context: WindowContext) -> dict[str, Callable[[], QPixmap]]:
    """The views on show, by name, each with what makes its picture."""
    stage = context.stage
    ruler, time = stage.frequency_axis, stage.time_axis
    groups: dict[str, Sequence[QWidget]] = {
        _WHOLE: stage.viewers,
        "Spectrogram": (stage.spectrogram, time, ruler),
        "Waveform": (stage.overview,),
        "Dictionary": (stage.dictionary, ruler),
        "Activations": (stage.activations, time),
        "Cost curve": context.cost_panel.charts,
        **{view.accessibleName(): (view,) for view in stage.added if view.accessibleName()},
    }
    shown = {name: [w for w in group if w.isVisible()] for name, group in groups.items()}
    pictures = {
        name: partial(_composed, context, widgets, captioned=name == _WHOLE)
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
    app = context.app
    assert app.recording
    suggestion = app.settings.folder() / f"{safe_name(app.recording.title)} {name.lower()}.png"
    if path := choose_save_path(context.window, "Save picture", suggestion, "Pictures (*.png)"):
        save_picture(make(), path)
        app.notify(f"Saved {path.name}.", "done")


def _caption(context: WindowContext) -> str:
    app, iteration = context.app, context.cost_panel.replayed_iteration
    assert app.recording
    if not (run := app.pictured_run):
        return app.recording.title
    moment = "" if iteration is None else f", at iteration {iteration}"
    return f"{app.recording.title}: {run.title}{moment}"


def _composed(context: WindowContext, widgets: Sequence[QWidget], captioned: bool) -> QPixmap:
    """The widgets as they lie in the window, except that rulers move up to the first one."""
    stage = context.stage
    boxes = {w: QRect(w.mapTo(context.window, QPoint()), w.size()) for w in widgets}
    if widgets[0] is stage.spectrogram:
        boxes[stage.frequency_axis].moveRight(boxes[stage.spectrogram].left() - 1)
    elif widgets[0] is stage.activations:
        boxes[stage.time_axis].moveBottom(boxes[stage.activations].top() - 1)
    whole = QRect()
    for widget, box in boxes.items():
        if widget is stage.frequency_axis:  # its head is empty
            box = box.adjusted(0, box.height() - stage.spectrogram.height(), 0, 0)
        whole = whole.united(box)
    head = QRect(_MARGIN, _MARGIN, whole.width(), stage.fontMetrics().height() + _MARGIN)
    whole.adjust(-_MARGIN, -_MARGIN - captioned * head.height(), _MARGIN, _MARGIN)
    picture = QPixmap(whole.size() * stage.devicePixelRatioF())
    picture.setDevicePixelRatio(stage.devicePixelRatioF())
    picture.fill(theme.colour("canvas"))
    with stage.lanes.bare(), QPainter(picture) as painter:
        if captioned:
            painter.setPen(theme.colour("text"))
            painter.drawText(head, Qt.AlignmentFlag.AlignHCenter, _caption(context))
        for widget, box in boxes.items():
            own = widget.picture() if isinstance(widget, Canvas) else widget.grab()
            painter.drawPixmap(box.topLeft() - whole.topLeft(), own)
    return picture
