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
from workbench.gui.parts import Parts
from workbench.gui.widgets import action_button, button, menu_text
from workbench.methods.grouping import automatic_owners, cues_for
from workbench.methods.method import REST
from workbench.methods.pictures import Factors

_MOST_AUTOMATIC_SOURCES = 8


def install(parts: Parts) -> None:
    studio, commands, panel = parts.studio, parts.commands, parts.sources
    add = partial(commands.add, "Sources")

    def on_source(label: str, edit: Callable[[Run, Source], Run]) -> Callable[[], None]:
        def apply() -> None:
            assert studio.run
            assert studio.source
            studio.edit_run(label, edit(studio.run, studio.source))

        return apply

    def separate_further() -> None:
        assert studio.run
        assert studio.source
        studio.stage(Stem(studio.run, studio.source.id))

    def select_members() -> None:
        assert studio.run
        assert studio.source
        studio.choose(studio.run.members(studio.source.id))

    def has_source() -> bool:
        return studio.source is not None

    def is_own_source() -> bool:
        return studio.source is not None and studio.source.id != REST

    new = add(
        "New source",
        panel.group_chosen,
        keys="Ctrl+G",
        icon="plus",
        help="A new source, holding the selected components",
        enabled=lambda: studio.run,
    )
    send = commands.submenu("Sources", "Send selected components to", partial(_fill_targets, parts))
    automatic = commands.submenu("Sources", "Auto-group", partial(_fill_automatic, parts))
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
        send.setEnabled(bool(studio.chosen))
        for widget in (group, automatic):
            widget.setEnabled(can_group(studio.run) and parts.fits.task is None)

    commands.on_refresh(refresh)
    parts.key_handlers.append(partial(_digit, parts))
    # What acts on components opens wherever they are shown.
    for widget in (parts.stage.dictionary, parts.stage.activations, panel.area):
        widget.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        widget.customContextMenuRequested.connect(lambda: parts.component_menu.popup(QCursor.pos()))
    parts.component_menu.addActions(
        [commands["Hear selected components alone"], send.menuAction(), new]
    )


def can_group(run: Run | None) -> bool:
    """Only components that are each one atom can be told apart by their sound."""
    factors = run.result.pictures.get(Factors) if run else None
    return bool(run and factors and len(factors.owners) == len(run.owners) > 1)


def _send(parts: Parts, source_id: int) -> None:
    studio = parts.studio
    assert studio.run
    studio.choose_source(source_id)
    studio.edit_run("Move components", edits.move(studio.run, studio.chosen, source_id))


def _digit(parts: Parts, event: QKeyEvent) -> bool:
    """1 to 9 are the sources, with a new one after the last, and 0 is Rest."""
    run, digit = parts.studio.run, event.key() - Qt.Key.Key_0
    if not (run and 0 <= digit <= 9):
        return False
    if not parts.studio.chosen or parts.stage.looks.now.tool not in ("Select", "Pick"):
        _choose_source(parts, run, digit)
    elif digit > len(run.sources):
        parts.sources.group_chosen()
    else:
        _send(parts, run.sources[digit - 1].id if digit else REST)
    return True


def _choose_source(parts: Parts, run: Run, digit: int) -> None:
    """With a brush in hand or nothing to move, a digit picks the source to guide."""
    if 0 < digit <= len(run.sources):
        parts.studio.choose_source(run.sources[digit - 1].id)


def _fill_targets(parts: Parts, menu: QMenu) -> None:
    run = parts.studio.run
    for place, source in enumerate((*run.sources, run.rest) if run else (), 1):
        key = "0" if source.id == REST else str(place) if place < 10 else ""
        menu.addAction(f"{menu_text(source.name)}\t{key}", partial(_send, parts, source.id))


def _fill_automatic(parts: Parts, menu: QMenu) -> None:
    run = parts.studio.run
    assert run
    sources = max(len(set(run.owners) - {REST}), 2)
    for cue, words in cues_for(run.result).items():
        menu.addAction(f"By {words.lower()}", partial(_regroup, parts, sources, cue))
    menu.addSeparator()
    for count in range(2, min(len(run.owners), _MOST_AUTOMATIC_SOURCES) + 1):
        menu.addAction(f"Into {count} sources", partial(_regroup, parts, count))
    menu.addAction("A source for each component", partial(_regroup, parts, 0))


def _regroup(parts: Parts, sources: int, cue: str = "overall") -> None:
    run = parts.studio.run
    assert run

    def steps() -> Steps[Run]:
        yield 0.0
        return edits.regroup(run, automatic_owners(run.result, sources, cue))

    parts.fits.revise("Auto-group", run, steps())
