"""The Sources menu: making, naming and filling sources."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QCursor, QKeyEvent
from PySide6.QtWidgets import QMenu

from workbench.document import edits
from workbench.document.run import Run, Stem
from workbench.gui.app.context import WindowContext
from workbench.gui.app.state import required
from workbench.gui.app.tasks import as_steps
from workbench.gui.separate.sources_panel import digit_of
from workbench.gui.viewers.display_options import Tool
from workbench.gui.widgets.buttons import action_button, button
from workbench.gui.widgets.text import menu_text
from workbench.methods.factorization.grouping import automatic_owners, cues_for
from workbench.methods.method import REST, Family
from workbench.methods.pictures import Factors

_MOST_AUTOMATIC_SOURCES = 8


def install(context: WindowContext) -> None:
    app, commands, panel = context.app, context.commands, context.sources
    add_on_source = partial(commands.add, enabled=lambda: app.source)

    def stem() -> Stem:
        return Stem(required(app.run), required(app.source).id)

    def select_members() -> None:
        app.choose(required(app.run).members(required(app.source).id))

    def delete() -> None:
        run = edits.remove_source(required(app.run), required(app.source).id)
        app.edit_run("Delete source", run)

    def can_group_now() -> bool:
        return _can_group(app.run) and context.fits.task is None

    new = commands.add(
        "sources.new",
        "New source",
        panel.group_chosen,
        keys="Ctrl+G",
        icon="plus",
        help="A new source, holding the selected components",
        enabled=lambda: app.run,
    )
    fill = partial(_fill_targets, context)
    commands.submenu("sources.send", "Send selected components to", fill, lambda: app.chosen)
    fill = partial(_fill_automatic, context)
    automatic = commands.submenu("sources.auto_group", "Auto-group", fill, can_group_now)
    commands.add_separator("sources")
    on_card = [
        add_on_source("sources.separate", "Separate further", lambda: app.show_input(stem())),
        add_on_source("sources.select", "Select its components", select_members),
        add_on_source("sources.rename", "Rename", lambda: panel.card().name.begin(), keys="F2"),
        add_on_source("sources.colour", "Colour…", lambda: panel.card().choose_colour()),
        commands.add(
            "sources.delete",
            "Delete source",
            delete,
            enabled=lambda: app.source and app.source.id != REST,
        ),
    ]
    panel.menu.addActions(on_card)
    add_on_source("sources.solo", "Solo", lambda: panel.card().solo.click(), keys="S")
    add_on_source("sources.mute", "Mute", lambda: panel.card().mute.click(), keys="M")

    group = button("Auto-group", "Group the components automatically.", menu=automatic)
    panel.header.addWidget(group)
    panel.header.addWidget(action_button(new, with_text=False))
    commands.on_refresh(lambda: group.setEnabled(can_group_now()))
    context.key_handlers.append(partial(_digit, context))

    menu = context.component_menu
    menu.addActions(commands.some("play.audition", "sources.send", "sources.new"))
    for widget in (context.stage.dictionary, context.stage.activations, panel.area):
        widget.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        widget.customContextMenuRequested.connect(lambda: menu.popup(QCursor.pos()))


def _can_group(run: Run | None) -> bool:
    """Automatic grouping compares atoms, so each component has to be exactly one atom."""
    if run is None or run.method.family is not Family.FACTORIZATION:
        return False
    factors = run.result.pictures.get(Factors)
    return factors is not None and len(factors.owners) == len(run.owners) > 1


def _send(context: WindowContext, source_id: int) -> None:
    app = context.app
    app.choose_source(source_id)
    app.edit_run("Move components", edits.move(required(app.run), app.chosen, source_id))


def _digit(context: WindowContext, event: QKeyEvent) -> bool:
    """Send the selected components: 1 to 9 to that source or to a new one, and 0 to Rest."""
    run, digit = context.app.run, event.key() - Qt.Key.Key_0
    if not (run and 0 <= digit <= 9):
        return False
    if not context.app.chosen or context.stage.display.choices.tool not in (Tool.SELECT, Tool.PICK):
        # With a paint tool active, or nothing to move, the digit selects a source.
        if 0 < digit <= len(run.sources):
            context.app.choose_source(run.sources[digit - 1].id)
    elif digit > len(run.sources):
        context.sources.group_chosen()
    else:
        _send(context, run.sources[digit - 1].id if digit else REST)
    return True


def _fill_targets(context: WindowContext, menu: QMenu) -> None:
    run = context.app.run
    for index, source in enumerate((*run.sources, run.rest) if run else ()):
        key = digit_of(source, index)
        menu.addAction(f"{menu_text(source.name)}\t{key}", partial(_send, context, source.id))


def _fill_automatic(context: WindowContext, menu: QMenu) -> None:
    run = required(context.app.run)
    sources = max(len(set(run.owners) - {REST}), 2)
    for cue, words in cues_for(run.result).items():
        menu.addAction(f"By {words.lower()}", partial(_regroup, context, sources, cue))
    menu.addSeparator()
    for count in range(2, min(len(run.owners), _MOST_AUTOMATIC_SOURCES) + 1):
        menu.addAction(f"Into {count} sources", partial(_regroup, context, count))
    menu.addAction("A source for each component", partial(_regroup, context, 0))


def _regroup(context: WindowContext, sources: int, cue: str = "overall") -> None:
    run = required(context.app.run)

    steps = as_steps(lambda: edits.regroup(run, automatic_owners(run.result, sources, cue)))
    context.fits.revise("Auto-group", run, steps)
