"""The Sources menu: making, naming and filling sources."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QCursor, QKeyEvent
from PySide6.QtWidgets import QMenu

from workbench.core.steps import Steps
from workbench.document import edits
from workbench.document.run import Run, Stem
from workbench.document.source import Source
from workbench.gui.app.context import WindowContext
from workbench.gui.widgets.controls import action_button, button, menu_text
from workbench.methods.factorization.grouping import automatic_owners, cues_for
from workbench.methods.method import REST
from workbench.methods.pictures import Factors

_MOST_AUTOMATIC_SOURCES = 8


def install(context: WindowContext) -> None:
    app, commands, panel = context.app, context.commands, context.sources
    add = partial(commands.add, "Sources")

    def on_source(label: str, edit: Callable[[Run, Source], Run]) -> Callable[[], None]:
        def apply() -> None:
            assert app.run
            assert app.source
            app.edit_run(label, edit(app.run, app.source))

        return apply

    def separate_further() -> None:
        assert app.run
        assert app.source
        app.stage(Stem(app.run, app.source.id))

    def select_members() -> None:
        assert app.run
        assert app.source
        app.choose(app.run.members(app.source.id))

    def has_source() -> bool:
        return app.source is not None

    def is_own_source() -> bool:
        return app.source is not None and app.source.id != REST

    new = add(
        "New source",
        panel.group_chosen,
        keys="Ctrl+G",
        icon="plus",
        help="A new source, holding the selected components",
        enabled=lambda: app.run,
    )
    send = commands.submenu(
        "Sources", "Send selected components to", partial(_fill_targets, context)
    )
    automatic = commands.submenu("Sources", "Auto-group", partial(_fill_automatic, context))
    commands.separate("Sources")
    panel.menu.addActions(
        [
            add("Separate further", separate_further, enabled=has_source),
            add("Select its components", select_members, enabled=has_source),
            add("Rename", lambda: panel.current_card().name.begin(), keys="F2", enabled=has_source),
            add("Colour…", lambda: panel.current_card().choose_colour(), enabled=has_source),
            add(
                "Delete source",
                on_source("Delete source", lambda run, source: edits.remove_source(run, source.id)),
                enabled=is_own_source,
            ),
        ]
    )
    add("Solo", lambda: panel.current_card().solo.click(), keys="S", enabled=has_source)
    add("Mute", lambda: panel.current_card().mute.click(), keys="M", enabled=has_source)

    group = button("Auto-group", "Group the components automatically.")
    group.setMenu(automatic)
    panel.header.addWidget(group)
    panel.header.addWidget(action_button(new, with_text=False))

    def refresh() -> None:
        send.setEnabled(bool(app.chosen))
        for widget in (group, automatic):
            widget.setEnabled(can_group(app.run) and context.fits.task is None)

    commands.on_refresh(refresh)
    context.key_handlers.append(partial(_digit, context))
    # What acts on components opens wherever they are shown.
    for widget in (context.stage.dictionary, context.stage.activations, panel.area):
        widget.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        widget.customContextMenuRequested.connect(
            lambda: context.component_menu.popup(QCursor.pos())
        )
    context.component_menu.addActions(
        [commands["Hear selected components alone"], send.menuAction(), new]
    )


def can_group(run: Run | None) -> bool:
    """Only components that are each one atom can be told apart by their sound."""
    factors = run.result.pictures.get(Factors) if run else None
    return bool(run and factors and len(factors.owners) == len(run.owners) > 1)


def _send(context: WindowContext, source_id: int) -> None:
    app = context.app
    assert app.run
    app.choose_source(source_id)
    app.edit_run("Move components", edits.move(app.run, app.chosen, source_id))


def _digit(context: WindowContext, event: QKeyEvent) -> bool:
    """1 to 9 are the sources, with a new one after the last, and 0 is Rest."""
    run, digit = context.app.run, event.key() - Qt.Key.Key_0
    if not (run and 0 <= digit <= 9):
        return False
    if not context.app.chosen or context.stage.display.now.tool not in ("Select", "Pick"):
        _choose_source(context, run, digit)
    elif digit > len(run.sources):
        context.sources.group_chosen()
    else:
        _send(context, run.sources[digit - 1].id if digit else REST)
    return True


def _choose_source(context: WindowContext, run: Run, digit: int) -> None:
    """With a brush in hand or nothing to move, a digit picks the source to guide."""
    if 0 < digit <= len(run.sources):
        context.app.choose_source(run.sources[digit - 1].id)


def _fill_targets(context: WindowContext, menu: QMenu) -> None:
    run = context.app.run
    for place, source in enumerate((*run.sources, run.rest) if run else (), 1):
        key = "0" if source.id == REST else str(place) if place < 10 else ""
        menu.addAction(f"{menu_text(source.name)}\t{key}", partial(_send, context, source.id))


def _fill_automatic(context: WindowContext, menu: QMenu) -> None:
    run = context.app.run
    assert run
    sources = max(len(set(run.owners) - {REST}), 2)
    for cue, words in cues_for(run.result).items():
        menu.addAction(f"By {words.lower()}", partial(_regroup, context, sources, cue))
    menu.addSeparator()
    for count in range(2, min(len(run.owners), _MOST_AUTOMATIC_SOURCES) + 1):
        menu.addAction(f"Into {count} sources", partial(_regroup, context, count))
    menu.addAction("A source for each component", partial(_regroup, context, 0))


def _regroup(context: WindowContext, sources: int, cue: str = "overall") -> None:
    run = context.app.run
    assert run

    def steps() -> Steps[Run]:
        yield 0.0
        return edits.regroup(run, automatic_owners(run.result, sources, cue))

    context.fits.revise("Auto-group", run, steps())
