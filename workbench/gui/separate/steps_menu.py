"""The Steps menu, which is also that of the list of steps."""

from functools import partial

from PySide6.QtCore import Qt

from workbench.document.edits.steps import remove_step, reorder_step
from workbench.document.step import Step
from workbench.gui.app.context import WindowContext
from workbench.gui.app.state import required
from workbench.gui.separate.batch_dialog import BatchDialog
from workbench.gui.widgets.buttons import action_button


def install(context: WindowContext) -> None:
    _add_running(context)
    context.commands.add_separator("steps")
    _add_editing(context)
    context.commands.add_separator("steps")
    _add_versions(context)
    commands, tree = context.commands, context.steps.tree
    tree.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
    tree.addActions(
        commands.some(
            "steps.bypass", "steps.up", "steps.down", "steps.extend", "steps.limit", "steps.delete",
            "steps.duplicate", "steps.notes", "steps.update", "steps.batch", "steps.remove",
        )
    )  # fmt: skip
    context.steps.header.addWidget(action_button(commands["steps.duplicate"], False, "flat"))
    context.steps.header.addWidget(action_button(commands["steps.add"]))


def _add_running(context: WindowContext) -> None:
    app, fits, panel, add = context.app, context.fits, context.method_panel, context.commands.add

    def add_step() -> None:
        app.select_step(None)
        panel.choose_method(None)

    add(
        "steps.add",
        "Add a step",
        add_step,
        keys="Ctrl+Shift+N",
        icon="plus",
        help="Choose the next job for the selected source",
        short="Add",
        enabled=lambda: app.is_ready,
    )
    add("steps.run", "Run", panel.run, keys=("Ctrl+R", "Ctrl+Return"), enabled=panel.can_run)
    add(
        "steps.alternative",
        "Run as an alternative",
        panel.run_as_alternative,
        keys="Ctrl+Shift+R",
        enabled=panel.can_run_as_alternative,
    )
    add(
        "steps.iterate",
        "One iteration",
        panel.step,
        keys=".",
        enabled=lambda: fits.task or panel.can_run(),
    )
    add(
        "steps.pause",
        "Pause",
        panel.toggle_pause,
        enabled=lambda: fits.task,
        checked=lambda: bool(fits.task and fits.task.paused),
    )
    panel.method_changed.connect(context.commands.refresh)


def _add_editing(context: WindowContext) -> None:
    app, panel, add = context.app, context.method_panel, context.commands.add

    def place_after(shift: int) -> int | None:
        if not (app.version and app.step):
            return None
        place = app.version.place_of(app.step.id) + shift
        return place if 0 <= place < len(app.version.steps) else None

    def move(shift: int) -> None:
        version, step = required(app.version), required(app.step)
        app.edit_version("Move step", reorder_step(version, step.id, required(place_after(shift))))

    def delete() -> None:
        app.edit_version("Delete step", remove_step(required(app.version), required(app.step).id))

    add(
        "steps.bypass",
        "Bypass the step",
        lambda: app.edit_step("Bypass step", bypassed=not required(app.step).bypassed),
        keys="Ctrl+B",
        enabled=lambda: app.step,
        checked=lambda: bool(app.step and app.step.bypassed),
    )
    for id, text, keys, shift in (
        ("steps.up", "Move the step up", "Alt+Up", -1),
        ("steps.down", "Move the step down", "Alt+Down", 1),
    ):
        can_move = partial(lambda shift: place_after(shift) is not None, shift)
        add(id, text, partial(move, shift), keys=keys, enabled=can_move)
    add("steps.extend", "Apply to whole", panel.extend, enabled=panel.can_extend)
    add(
        "steps.limit",
        "Apply to the selection instead",
        lambda: app.edit_step("Apply to the selection", span=app.timeline.selected_frames),
        enabled=lambda: app.step and app.timeline.selected_frames not in (None, app.step.span),
    )
    add("steps.delete", "Delete the step", delete, keys="Ctrl+Del", enabled=lambda: app.step)


def _add_versions(context: WindowContext) -> None:
    app, fits, add = context.app, context.fits, context.commands.add

    def duplicate() -> None:
        app.edit("Duplicate", app.state.adding_alternative(required(app.version)))
        if context.method_panel.edited:
            context.method_panel.form.focus_first_field()
        app.notify("This is a copy. Change it, and click either one to compare them.", "done")

    def show_alternative() -> None:
        version = required(app.version)
        ids = [each.id for each in app.state.alternatives(version.recording)]
        app.show(ids[(ids.index(version.id) + 1) % len(ids)])

    def has_method() -> bool:
        return bool(app.version and any(isinstance(step, Step) for step in app.version.steps))

    add(
        "steps.duplicate",
        "Duplicate as an alternative",
        duplicate,
        keys="Ctrl+D",
        icon="content-duplicate",
        help="Copy this version with all its steps, to try something else beside it",
        enabled=lambda: app.version,
    )
    add(
        "steps.next_alternative",
        "Show the next alternative",
        show_alternative,
        keys="T",
        enabled=lambda: app.version and len(app.state.alternatives(app.version.recording)) > 1,
    )
    add("steps.notes", "Write notes", context.steps.write_notes, enabled=lambda: app.version)
    add(
        "steps.update",
        "Bring up to date",
        lambda: fits.update([required(app.version).id], "", lambda: None),
        enabled=lambda: app.version and app.version.next_to_fit and not fits.is_wanted(app.version),
    )
    add(
        "steps.batch",
        "Apply the steps to many files…",
        partial(
            app.attempt, lambda: BatchDialog(context.window, app, required(app.version)).show()
        ),
        enabled=has_method,
    )
    add(
        "steps.remove",
        "Remove this version",
        lambda: app.edit("Remove version", app.state.removing(required(app.version).id)),
        enabled=lambda: app.version,
    )
