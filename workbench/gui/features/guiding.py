"""The Guide menu's marks and paint. Each hint refits the run from where it stood."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtWidgets import QMenu, QSizePolicy

from workbench.core.display.view import clock_text
from workbench.document.run import Run
from workbench.gui.parts import Parts
from workbench.gui.viewers.hint_layer import BOX, ERASE, PAINT, HintLayer
from workbench.gui.widgets import action_button, button, column, holding, label, menu_text, row, tip
from workbench.methods.hints import Box, ClipLevel, Example, Hint, Mark, Paint, Sound
from workbench.methods.method import Takes

_HINTS_LISTED = 30


def guided_run(parts: Parts) -> Run | None:
    """The run on show, if hints about any of its sources can steer it."""
    run = parts.studio.run
    steerable = run and Takes.MARKS in run.method.takes and not run.method.sources
    return run if steerable and not parts.fits.is_making_a_run else None


def add_hint(parts: Parts, label: str, run: Run, hint: Hint) -> None:
    parts.fits.refit(label, replace(run, hints=(*run.hints, hint)))


def install(parts: Parts) -> None:
    studio, commands, spectrogram = parts.studio, parts.commands, parts.stage.spectrogram
    add, guided = partial(commands.add, "Guide"), partial(guided_run, parts)

    def paint(shape: Paint) -> None:
        if run := guided():
            add_hint(parts, "Erase" if shape.source is None else "Paint", run, shape)

    layer = HintLayer(spectrogram, parts.stage.looks, guided, paint)
    spectrogram.layers.append(layer)
    for signal in (studio.chosen_changed, parts.stage.looks.changed):
        signal.connect(spectrogram.update)
    marks = [
        add(
            "Only this source sounds in the selection",
            partial(_mark, parts, False),
            keys="O",
            enabled=guided,
        ),
        add(
            "This source is silent in the selection",
            partial(_mark, parts, True),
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
        parts.add_tool(name, key, icon, help, guided, menu="Guide")
    add("Smaller brush", partial(layer.resize_brush, 1 / 1.4), keys="[", enabled=guided)
    add("Larger brush", partial(layer.resize_brush, 1.4), keys="]", enabled=guided)
    commands.separate("Guide")
    removal = commands.submenu("Guide", "Remove a hint", partial(_fill_hints, parts))
    commands.on_refresh(lambda: removal.setEnabled(bool(studio.run and studio.run.hints)))
    spectrogram.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
    spectrogram.customContextMenuRequested.connect(partial(_open_menu, parts, layer))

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
    parts.sources.footer.addWidget(panel)

    def refresh() -> None:
        panel.setVisible(guided() is not None)
        if (run := guided()) and (source := studio.source):
            own = [_words(run, hint) for hint in run.hints if hint.source == source.id]
            count = f" ({len(own)} hint{'s' * (len(own) > 1)})" if own else ""
            heading.setText(f"GUIDE: {source.name}{count}")
            heading.setToolTip(tip("\n".join(own[-_HINTS_LISTED:])))

    commands.on_refresh(refresh)


def _mark(parts: Parts, silent: bool, source_id: int | None = None) -> None:
    studio, run = parts.studio, guided_run(parts)
    assert run
    assert studio.source
    source = studio.source if source_id is None else run.source(source_id)
    if studio.selection is None:
        what = f"“{source.name}” is silent" if silent else f"only “{source.name}” sounds"
        studio.notify(f"First drag across a span in which {what}.", "done")
        return
    mark = Mark(source.id, *studio.selection, silent)
    # A loop keeps its span; otherwise the next Run would take only the marked part.
    if not parts.monitor.looping:
        studio.select(None)
    add_hint(parts, "Mark", run, mark)


def _words(run: Run, hint: Hint) -> str:
    name = "Eraser" if hint.source is None else run.source(hint.source).name
    if isinstance(hint, Example | Sound):
        return f"{name}: {'solo take' if isinstance(hint, Example) else 'sound'} {hint.name}"
    if isinstance(hint, ClipLevel):
        return f"Channel {hint.channel + 1}: clip level {hint.value:+.4g}"
    if isinstance(hint, Mark):
        span = f"{clock_text(hint.start, 1)} to {clock_text(hint.stop, 1)}"
        return f"{'Not' if hint.silent else 'Only'} {name}, {span}"
    kind, start = ("box", hint.start) if isinstance(hint, Box) else ("stroke", hint.points[0][0])
    return f"{name}: {kind} at {clock_text(start, 1)}"


def _remove(parts: Parts, *hints: Hint) -> None:
    if run := parts.studio.run:
        kept = tuple(each for each in run.hints if not any(each is hint for hint in hints))
        parts.fits.refit("Remove hints", replace(run, hints=kept))


def _fill_hints(parts: Parts, menu: QMenu) -> None:
    run = parts.studio.run
    assert run
    for hint in run.hints[-_HINTS_LISTED:]:
        menu.addAction(menu_text(_words(run, hint)), partial(_remove, parts, hint))
    menu.addSeparator()
    menu.addAction(f"All {len(run.hints)}", partial(_remove, parts, *run.hints))


def _open_menu(parts: Parts, layer: HintLayer, point: QPoint) -> None:
    run = guided_run(parts)
    if run is None:
        return
    menu = QMenu(parts.window)
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    for silent, title in (
        (False, "In the selection sounds only"),
        (True, "Silent in the selection is"),
    ):
        sources = menu.addMenu(title)
        for source in run.sources:
            sources.addAction(menu_text(source.name), partial(_mark, parts, silent, source.id))
    if hint := layer.hint_at(QPointF(point)):
        menu.addAction(menu_text(f"Remove “{_words(run, hint)}”"), partial(_remove, parts, hint))
    menu.popup(parts.stage.spectrogram.mapToGlobal(point))
