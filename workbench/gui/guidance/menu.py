"""The Guide menu's marks and paint. Each new hint refits the step, starting from its result."""

from functools import partial

from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtWidgets import QMenu

from workbench.document.edits.steps import change_step, step_for_marks
from workbench.document.step import Step
from workbench.gui.app.context import WindowContext
from workbench.gui.app.state import required
from workbench.gui.guidance.hint_overlay import HintOverlay
from workbench.gui.viewers.display_options import Tool
from workbench.gui.widgets.buttons import action_button, button, temporary_menu
from workbench.gui.widgets.layout import column, container, row
from workbench.gui.widgets.text import counted, label, menu_text, tooltip
from workbench.methods.hints import Hint, Mark, Paint
from workbench.methods.method import Takes

_HINTS_LISTED = 30
_TOOLS = (
    (
        Tool.PAINT,
        "Paint",
        "P",
        "brush",
        "Paint over sounds of the current source; digits choose it",
    ),
    (Tool.BOX, "Box", "X", "vector-rectangle", "Draw a box around sounds of the current source"),
    (Tool.ERASE, "Erase", "E", "eraser", "Rub paint out"),
)


def guided_step(context: WindowContext, *kinds: Takes) -> Step | None:
    """The selected step, if it separates and takes any of these: by default marks or paint."""
    step, wanted = context.app.grouped, set(kinds or (Takes.MARKS, Takes.PAINT))
    return step if step and wanted & step.method.takes else None


def set_hints(context: WindowContext, label: str, step: Step, hints: tuple[Hint, ...]) -> None:
    version = change_step(required(context.app.version), step.id, hints=hints)
    context.fits.request(label, version, step.id)


def add_hint(context: WindowContext, label: str, step: Step, hint: Hint) -> None:
    set_hints(context, label, step, (*step.hints, hint))


def install(context: WindowContext) -> None:
    app, commands, spectrogram = context.app, context.commands, context.stage.spectrogram
    takes_marks, takes_paint = (
        partial(guided_step, context, k) for k in (Takes.MARKS, Takes.PAINT)
    )

    def paint(shape: Paint) -> None:
        if step := takes_paint():
            add_hint(context, "Erase" if shape.source is None else "Paint", step, shape)

    overlay = HintOverlay(context, partial(guided_step, context), paint)
    spectrogram.overlays.append(overlay)
    for signal in (app.chosen_changed, context.stage.display.changed):
        signal.connect(spectrogram.update)
    commands_for_marks = (
        ("guide.only", "Only this source sounds in the selection", False, "O", "Only here"),
        ("guide.silent", "This source is silent in the selection", True, "N", "Silent here"),
    )
    for id, text, silent, key, short in commands_for_marks:
        mark = partial(_mark, context, silent)
        commands.add(id, text, mark, keys=key, short=short, enabled=takes_marks)
    commands.add_separator("guide")
    for tool, text, key, icon, help in _TOOLS:
        context.add_tool(tool, text, key, icon, help, takes_paint)
    add = partial(commands.add, enabled=takes_paint)
    add("guide.smaller_brush", "Smaller brush", partial(overlay.resize_brush, 1 / 1.4), keys="[")
    add("guide.larger_brush", "Larger brush", partial(overlay.resize_brush, 1.4), keys="]")
    commands.add_separator("guide")
    fill = partial(_fill_hints, context)
    commands.submenu("guide.remove", "Remove a hint", fill, lambda: app.fitted and app.fitted.hints)
    spectrogram.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
    spectrogram.customContextMenuRequested.connect(partial(_open_menu, context, overlay))
    _add_panel(context)


def _add_panel(context: WindowContext) -> None:
    """Under the mixer: the current source's number of hints, and buttons for more."""
    commands, heading = context.commands, label("", "heading", clip=True)
    marks = (action_button(each, wide=True) for each in commands.some("guide.only", "guide.silent"))
    help = "Solo takes, learned sounds, locks and label files."
    more = button("", help, icon="dots-horizontal", menu=commands.menus["guide"])
    panel = container(column(heading, row(*marks, more, spacing=4), spacing=4))
    context.sources.footer.addWidget(panel)

    def refresh() -> None:
        step, source = guided_step(context), context.app.source
        panel.setVisible(step is not None)
        if step and source:
            own = [_described(context, hint) for hint in step.hints if hint.source == source.id]
            count = f" ({counted(len(own), 'hint')})" if own else ""
            heading.setText(f"GUIDE: {source.name}{count}")
            heading.setToolTip(tooltip("\n".join(own[-_HINTS_LISTED:])))

    commands.on_refresh(refresh)


def _mark(context: WindowContext, silent: bool, source_id: int | None = None) -> None:
    app, step = context.app, required(guided_step(context))
    source = required(app.source) if source_id is None else required(app.version).source(source_id)
    if app.timeline.selection is None:
        what = f"“{source.name}” is silent" if silent else f"only “{source.name}” sounds"
        app.notify(f"First drag across a span in which {what}.", "done")
        return
    mark = Mark(source.id, *app.timeline.selection, silent)
    # Clear the selection, or the next Run would use only that span. A loop keeps it.
    if not context.playback.looping:
        app.timeline.select(None)
    marked = step_for_marks(required(app.version), step, [mark])
    if marked is not step:  # selecting a step also selects its first source
        app.select_step(marked.id)
    add_hint(context, "Mark", marked, mark)


def _described(context: WindowContext, hint: Hint) -> str:
    sources = required(context.app.version).hint_sources(required(context.app.fitted))
    return hint.describe(next((s.name for s in sources if s.id == hint.source), "Eraser"))


def _remove(context: WindowContext, *hints: Hint) -> None:
    if step := context.app.fitted:
        kept = tuple(each for each in step.hints if not any(each is hint for hint in hints))
        set_hints(context, "Remove hints", step, kept)


def _fill_hints(context: WindowContext, menu: QMenu) -> None:
    step = required(context.app.fitted)
    for hint in step.hints[-_HINTS_LISTED:]:
        menu.addAction(menu_text(_described(context, hint)), partial(_remove, context, hint))
    menu.addSeparator()
    menu.addAction(f"All {len(step.hints)}", partial(_remove, context, *step.hints))


def _open_menu(context: WindowContext, overlay: HintOverlay, point: QPoint) -> None:
    step = guided_step(context)
    if step is None:
        return
    menu = temporary_menu(context.window)
    titles = {False: "In the selection sounds only", True: "Silent in the selection is"}
    for silent, title in titles.items():
        sources = menu.addMenu(title)
        sources.setEnabled(Takes.MARKS in step.method.takes)
        for source in context.app.sources:
            sources.addAction(menu_text(source.name), partial(_mark, context, silent, source.id))
    if hint := overlay.hint_at(QPointF(point)):
        menu.addAction(
            menu_text(f"Remove “{_described(context, hint)}”"), partial(_remove, context, hint)
        )
    menu.popup(context.stage.spectrogram.mapToGlobal(point))
