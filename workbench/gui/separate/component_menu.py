"""Commands for single components: lock, split, merge, and regroup the others to match."""

from dataclasses import replace

from workbench.document.components import merge, split
from workbench.gui.app.context import WindowContext
from workbench.gui.app.state import required
from workbench.gui.app.tasks import as_steps
from workbench.gui.guidance.menu import guided_run
from workbench.methods.factorization.grouping import follow_placed


def install(context: WindowContext) -> None:
    app, commands, add = context.app, context.commands, context.commands.add

    def editable() -> bool:
        return bool(app.run and app.run.method.editable and context.fits.task is None)

    def unlocked() -> int:
        """How many components are selected, or 0 if any of them cannot be changed."""
        free = editable() and app.run and not app.chosen & app.run.locked
        return len(app.chosen) if free else 0

    def all_locked() -> bool:
        return bool(app.run and app.chosen and app.chosen <= app.run.locked)

    def toggle_lock() -> None:
        run = required(app.run)
        locked = run.locked - app.chosen if all_locked() else run.locked | app.chosen
        app.edit_run("Unlock" if all_locked() else "Lock", replace(run, locked=locked))

    def split_chosen() -> None:
        run = required(app.run)
        context.fits.revise("Split component", run, split(run, min(app.chosen)))

    def merge_chosen() -> None:
        run = required(app.run)
        context.fits.revise("Merge components", run, merge(run, app.chosen))

    def follow() -> None:
        run = required(app.run)
        fixed = run.placed | run.locked
        steps = as_steps(lambda: replace(run, owners=follow_placed(run.result, run.owners, fixed)))
        context.fits.revise("Follow placed components", run, steps)

    commands.add_separator("guide")
    add(
        "guide.lock",
        "Lock selected components",
        toggle_lock,
        keys="Shift+L",
        enabled=lambda: (run := guided_run(context)) and run.method.editable and app.chosen,
        checked=all_locked,
    )
    add(
        "guide.follow",
        "Let the rest follow those placed by hand",
        follow,
        keys="F",
        enabled=lambda: editable() and app.run and (app.run.placed or app.run.locked),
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
