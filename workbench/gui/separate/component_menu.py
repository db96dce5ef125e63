"""Commands for single components: lock, split, merge, and regroup the others to match."""

from functools import partial

from workbench.document.components import merge, split, with_rearranged
from workbench.document.edits.steps import change_step
from workbench.document.version import Version
from workbench.gui.app.context import WindowContext
from workbench.gui.app.state import required
from workbench.gui.app.tasks import as_steps
from workbench.gui.guidance.menu import guided_step
from workbench.methods.factorization.grouping import follow_placed


def install(context: WindowContext) -> None:
    app, commands, add = context.app, context.commands, context.commands.add

    def editable() -> bool:
        return bool(app.grouped and app.grouped.method.editable and context.fits.task is None)

    def unlocked() -> int:
        """How many components are selected, or 0 if any of them cannot be changed."""
        free = editable() and app.grouped and not app.chosen & app.grouped.locked
        return len(app.chosen) if free else 0

    def all_locked() -> bool:
        return bool(app.grouped and app.chosen and app.chosen <= app.grouped.locked)

    def toggle_lock() -> None:
        locked = required(app.grouped).locked
        locked = locked - app.chosen if all_locked() else locked | app.chosen
        app.edit_step("Unlock" if all_locked() else "Lock", locked=locked)

    def split_chosen() -> None:
        steps = split(required(app.grouped), min(app.chosen))
        context.fits.revise("Split component", steps, with_rearranged)

    def merge_chosen() -> None:
        steps = merge(required(app.grouped), app.chosen)
        context.fits.revise("Merge components", steps, with_rearranged)

    def follow() -> None:
        step = required(app.grouped)

        def land(version: Version, owners: tuple[int, ...]) -> Version:
            return change_step(version, step.id, owners=owners)

        fixed = step.placed | step.locked
        steps = as_steps(partial(follow_placed, required(step.result), step.owners, fixed))
        context.fits.revise("Follow placed components", steps, land)

    commands.add_separator("guide")
    add(
        "guide.lock",
        "Lock selected components",
        toggle_lock,
        keys="Shift+L",
        enabled=lambda: (step := guided_step(context)) and step.method.editable and app.chosen,
        checked=all_locked,
    )
    add(
        "guide.follow",
        "Let the rest follow those placed by hand",
        follow,
        keys="F",
        enabled=lambda: editable() and app.grouped and (app.grouped.placed or app.grouped.locked),
    )
    commands.add_separator("sources")
    add(
        "sources.split",
        "Split component",
        split_chosen,
        keys="Ctrl+T",
        enabled=lambda: unlocked() == 1,
    )
    add(
        "sources.merge",
        "Merge components",
        merge_chosen,
        keys="Ctrl+J",
        enabled=lambda: unlocked() > 1,
    )
    context.component_menu.addSeparator()
    context.component_menu.addActions(commands.some("sources.split", "sources.merge", "guide.lock"))
