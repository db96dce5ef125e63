"""The Sources menu: making, naming and filling sources."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QCursor, QKeyEvent
from PySide6.QtWidgets import QMenu

from workbench.document.edits.routing import regroup, send
from workbench.document.edits.sources import can_remove_source, remove_source
from workbench.document.edits.steps import Request, send_for_a_span
from workbench.document.source import ROOT
from workbench.document.step import Step
from workbench.gui.app.context import WindowContext
from workbench.gui.app.state import required
from workbench.gui.app.tasks import as_steps
from workbench.gui.separate.sources_panel import digits_of
from workbench.gui.viewers.component_mouse import members_of
from workbench.gui.viewers.display_options import Tool
from workbench.gui.widgets.buttons import action_button, button
from workbench.gui.widgets.keyboard import key_text
from workbench.gui.widgets.text import menu_text
from workbench.methods.factorization.grouping import automatic_owners, cues_for
from workbench.methods.factorization.nmf import NMF
from workbench.methods.method import Family
from workbench.methods.pictures import Factors

_MOST_AUTOMATIC_SOURCES = 8


def install(context: WindowContext) -> None:
    app, commands, panel = context.app, context.commands, context.sources
    add_on_source = partial(commands.add, enabled=lambda: app.source)

    def select_members() -> None:
        app.choose(members_of(app, required(app.source).id))

    def open_into_components() -> None:
        request = Request(NMF, NMF.parameters(sources=1))
        context.method_panel.add(request, undo_text=commands["sources.open"].text())

    def delete() -> None:
        version = remove_source(required(app.version), required(app.source).id)
        app.edit_version("Delete source", version)

    def can_group_now() -> bool:
        return _can_group(app.grouped) and context.fits.task is None

    new = commands.add(
        "sources.new",
        "New source",
        panel.group_chosen,
        keys="Ctrl+G",
        icon="plus",
        help="A new source, holding the selected components",
        enabled=lambda: app.version,
    )
    fill = partial(_fill_targets, context, False)
    commands.submenu("sources.send", "Send selected components to", fill, lambda: app.chosen)
    commands.submenu(
        "sources.send_here",
        "Send them for the selected time to",
        partial(_fill_targets, context, True),
        lambda: app.chosen and app.timeline.selection,
    )
    fill = partial(_fill_automatic, context)
    automatic = commands.submenu("sources.auto_group", "Auto-group", fill, can_group_now)
    commands.add_separator("sources")
    on_card = [
        commands.add(
            "sources.open",
            "Open into components",
            open_into_components,
            keys="Shift+C",
            help="Take the source apart with NMF, to send some of it to other sources",
            enabled=lambda: app.source and app.source == app.track,
        ),
        commands.add(
            "sources.divide",
            "Divide further, or clean…",
            commands["steps.add"].trigger,
            enabled=lambda: app.source and app.source == app.track,
        ),
        commands.add(
            "sources.select", "Select its components", select_members, enabled=lambda: app.grouped
        ),
        add_on_source("sources.rename", "Rename", lambda: panel.card().name.begin(), keys="F2"),
        add_on_source("sources.colour", "Colour…", lambda: panel.card().choose_colour()),
        commands.add(
            "sources.delete",
            "Delete source",
            delete,
            enabled=lambda: app.source and can_remove_source(required(app.version), app.source.id),
        ),
    ]
    panel.menu.addActions(on_card)
    panel.opening.connect(commands["sources.open"].trigger)
    add_on_source("sources.solo", "Solo", lambda: panel.card().solo.click(), keys="S")
    add_on_source("sources.mute", "Mute", lambda: panel.card().mute.click(), keys="M")

    group = button("Auto-group", "Group the components automatically.", menu=automatic)
    panel.header.addWidget(group)
    panel.header.addWidget(action_button(new, with_text=False))
    commands.on_refresh(lambda: group.setEnabled(can_group_now()))
    commands.on_refresh(lambda: group.setVisible(_can_group(app.grouped)))
    context.key_handlers.append(partial(_digit, context))

    menu = context.component_menu
    menu.addActions(
        commands.some("play.audition", "sources.send", "sources.send_here", "sources.new")
    )
    for widget in (context.stage.dictionary, context.stage.activations, panel.area):
        widget.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        widget.customContextMenuRequested.connect(lambda: menu.popup(QCursor.pos()))


def _can_group(step: Step | None) -> bool:
    """Automatic grouping compares atoms, so each component has to be exactly one atom."""
    if step is None or step.method.family is not Family.FACTORIZATION:
        return False
    factors = required(step.result).pictures.get(Factors)
    return factors is not None and len(factors.owners) == len(step.owners) > 1


def _send(context: WindowContext, source_id: int, in_selection: bool) -> None:
    app = context.app
    version, step, span = required(app.version), required(app.grouped), app.timeline.selected_frames
    if not in_selection:
        version = send(version, step.id, app.chosen, source_id)
    elif span:
        version = send_for_a_span(version, step.id, app.chosen, source_id, span)
    else:
        app.notify("First drag across the time for which they are to be sent.", "done")
    app.edit_version("Move components", version)
    app.choose_source(source_id)


def _destinations(context: WindowContext) -> dict[int, str]:
    """The mixer's sources with their digits. 0 is Rest, or else the source that the step took."""
    app = context.app
    digits, step = digits_of(app.sources), app.grouped
    if step and "0" not in digits.values():
        left_behind = ROOT if required(app.version).source(ROOT).is_rest else step.source
        digits.setdefault(left_behind, "0")
    return digits


def _digit(context: WindowContext, event: QKeyEvent) -> bool:
    """Send the selected components to the source with that digit, or to a new one."""
    app, digit = context.app, event.key() - Qt.Key.Key_0
    if not (app.version and 0 <= digit <= 9):
        return False
    source_id = next((i for i, own in _destinations(context).items() if own == str(digit)), None)
    if not app.chosen or context.stage.display.choices.tool not in (Tool.SELECT, Tool.PICK):
        # With a drawing tool active, or nothing to move, the digit selects a source.
        if source_id is not None:
            app.choose_source(source_id)
    elif source_id is None and digit:
        context.sources.group_chosen()
    else:
        source_id = required(app.grouped).source if source_id is None else source_id
        in_selection = bool(event.modifiers() & Qt.KeyboardModifier.AltModifier)
        app.attempt(partial(_send, context, source_id, in_selection))
    return True


def _fill_targets(context: WindowContext, in_selection: bool, menu: QMenu) -> None:
    app = context.app
    for source_id, digit in _destinations(context).items():
        key = key_text(f"Alt+{digit}") if in_selection and digit else digit
        name = menu_text(required(app.version).source(source_id).name)
        send_there = partial(_send, context, source_id, in_selection)
        menu.addAction(f"{name}\t{key}", partial(app.attempt, send_there))


def _fill_automatic(context: WindowContext, menu: QMenu) -> None:
    version, step = required(context.app.version), required(context.app.grouped)
    sources = max(sum(not version.source(owner).is_rest for owner in set(step.owners)), 2)
    for cue, words in cues_for(required(step.result)).items():
        menu.addAction(f"By {words.lower()}", partial(_regroup, context, sources, cue))
    menu.addSeparator()
    for count in range(2, min(len(step.owners), _MOST_AUTOMATIC_SOURCES) + 1):
        menu.addAction(f"Into {count} sources", partial(_regroup, context, count))
    menu.addAction("A source for each component", partial(_regroup, context, 0))


def _regroup(context: WindowContext, sources: int, cue: str = "overall") -> None:
    step = required(context.app.grouped)
    steps = as_steps(partial(automatic_owners, required(step.result), sources, cue))
    context.fits.revise("Auto-group", steps, lambda now, groups: regroup(now, step.id, groups))
