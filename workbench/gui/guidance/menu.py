"""The Guide menu's marks and paint. Each hint refits the run from where it stood."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtWidgets import QMenu, QSizePolicy

from workbench.document.run import Run
from workbench.gui.app.context import WindowContext
from workbench.gui.guidance.hint_layer import BOX, ERASE, PAINT, HintLayer
from workbench.gui.widgets.controls import (
    action_button,
    button,
    column,
    holding,
    label,
    menu_text,
    row,
    tip,
)
from workbench.methods.hints import Hint, Mark, Paint
from workbench.methods.method import Takes

_HINTS_LISTED = 30


def guided_run(context: WindowContext) -> Run | None:
    """The run on show, if hints about any of its sources can steer it."""
    run = context.app.run
    steerable = run and Takes.MARKS in run.method.takes and not run.method.family.cleans
    return run if steerable and not context.fits.is_making_a_run else None


def add_hint(context: WindowContext, label: str, run: Run, hint: Hint) -> None:
    context.fits.refit(label, replace(run, hints=(*run.hints, hint)))


def install(context: WindowContext) -> None:
    app, commands, spectrogram = context.app, context.commands, context.stage.spectrogram
    add, guided = partial(commands.add, "Guide"), partial(guided_run, context)

    def paint(shape: Paint) -> None:
        if run := guided():
            add_hint(context, "Erase" if shape.source is None else "Paint", run, shape)

    layer = HintLayer(spectrogram, context.stage.display, guided, paint)
    spectrogram.layers.append(layer)
    for signal in (app.chosen_changed, context.stage.display.changed):
        signal.connect(spectrogram.update)
    marks = [
        add(
            "Only this source sounds in the selection",
            partial(_mark, context, False),
            keys="O",
            enabled=guided,
        ),
        add(
            "This source is silent in the selection",
            partial(_mark, context, True),
            keys="N",
            enabled=guided,
        ),
    ]
    commands.separate("Guide")
    for name, key, icon, help in (
        (PAINT, "P", "brush", "Paint over sounds of the current source; digits choose it"),
        (BOX, "X", "vector-rectangle", "Draw a box around sounds of the current source"),
        (ERASE, "E", "eraser", "Rub paint out"),
    ):
        context.add_tool(name, key, icon, help, guided, menu="Guide")
    add("Smaller brush", partial(layer.resize_brush, 1 / 1.4), keys="[", enabled=guided)
    add("Larger brush", partial(layer.resize_brush, 1.4), keys="]", enabled=guided)
    commands.separate("Guide")
    removal = commands.submenu("Guide", "Remove a hint", partial(_fill_hints, context))
    commands.on_refresh(lambda: removal.setEnabled(bool(app.run and app.run.hints)))
    spectrogram.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
    spectrogram.customContextMenuRequested.connect(partial(_open_menu, context, layer))

    heading = label("", "heading")
    heading.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    buttons = [action_button(mark) for mark in marks]
    for mark, words in zip(marks, ("Only here", "Silent here"), strict=True):
        mark.setIconText(words)
    more = button("", "Solo takes, learned sounds, locks and label files.", icon="dots-horizontal")
    more.setMenu(commands.menus["Guide"])
    for each in buttons:
        each.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
    panel = holding(column(heading, row(*buttons, more, spacing=4), spacing=4))
    context.sources.footer.addWidget(panel)

    def refresh() -> None:
        panel.setVisible(guided() is not None)
        if (run := guided()) and (source := app.source):
            own = [_words(run, hint) for hint in run.hints if hint.source == source.id]
            count = f" ({len(own)} hint{'s' * (len(own) > 1)})" if own else ""
            heading.setText(f"GUIDE: {source.name}{count}")
            heading.setToolTip(tip("\n".join(own[-_HINTS_LISTED:])))

    commands.on_refresh(refresh)


def _mark(context: WindowContext, silent: bool, source_id: int | None = None) -> None:
    app, run = context.app, guided_run(context)
    assert run
    assert app.source
    source = app.source if source_id is None else run.source(source_id)
    if app.selection is None:
        what = f"“{source.name}” is silent" if silent else f"only “{source.name}” sounds"
        app.notify(f"First drag across a span in which {what}.", "done")
        return
    mark = Mark(source.id, *app.selection, silent)
    # A loop keeps its span; otherwise the next Run would take only the marked part.
    if not context.playback.looping:
        app.select(None)
    add_hint(context, "Mark", run, mark)


def _words(run: Run, hint: Hint) -> str:
    name = "Eraser" if hint.source is None else run.source(hint.source).name
    return hint.describe(name)


def _remove(context: WindowContext, *hints: Hint) -> None:
    if run := context.app.run:
        kept = tuple(each for each in run.hints if not any(each is hint for hint in hints))
        context.fits.refit("Remove hints", replace(run, hints=kept))


def _fill_hints(context: WindowContext, menu: QMenu) -> None:
    run = context.app.run
    assert run
    for hint in run.hints[-_HINTS_LISTED:]:
        menu.addAction(menu_text(_words(run, hint)), partial(_remove, context, hint))
    menu.addSeparator()
    menu.addAction(f"All {len(run.hints)}", partial(_remove, context, *run.hints))


def _open_menu(context: WindowContext, layer: HintLayer, point: QPoint) -> None:
    run = guided_run(context)
    if run is None:
        return
    menu = QMenu(context.window)
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    for silent, title in (
        (False, "In the selection sounds only"),
        (True, "Silent in the selection is"),
    ):
        sources = menu.addMenu(title)
        for source in run.sources:
            sources.addAction(menu_text(source.name), partial(_mark, context, silent, source.id))
    if hint := layer.hint_at(QPointF(point)):
        menu.addAction(menu_text(f"Remove “{_words(run, hint)}”"), partial(_remove, context, hint))
    menu.popup(context.stage.spectrogram.mapToGlobal(point))
