"""Working on single components: lock, let the others follow, split and merge."""

from dataclasses import replace
from functools import partial

from workbench.core.steps import Steps
from workbench.document.components import merge, split
from workbench.document.run import Run
from workbench.gui.app.context import WindowContext
from workbench.gui.guidance.menu import guided_run
from workbench.methods.factorization.grouping import follow_placed


def install(context: WindowContext) -> None:
    app, commands = context.app, context.commands

    def editable() -> bool:
        return bool(app.run and app.run.method.editable and context.fits.task is None)

    def unlocked() -> int:
        """How many components are chosen, if all of them may be changed."""
        free = editable() and app.run and not app.chosen & app.run.locked
        return len(app.chosen) if free else 0

    def all_locked() -> bool:
        return bool(app.run and app.chosen and app.chosen <= app.run.locked)

    def toggle_lock() -> None:
        run = app.run
        assert run
        locked = run.locked - app.chosen if all_locked() else run.locked | app.chosen
        app.edit_run("Unlock" if all_locked() else "Lock", replace(run, locked=locked))

    def split_chosen() -> None:
        assert app.run
        context.fits.revise("Split component", app.run, split(app.run, min(app.chosen)))

    def merge_chosen() -> None:
        assert app.run
        context.fits.revise("Merge components", app.run, merge(app.run, app.chosen))

    commands.separate("Guide")
    lock = commands.add(
        "Guide",
        "Lock selected components",
        toggle_lock,
        keys="Shift+L",
        enabled=lambda: guided_run(context) and app.chosen,
        checked=all_locked,
    )
    commands.add(
        "Guide",
        "Let the rest follow those placed by hand",
        partial(_follow, context),
        keys="F",
        enabled=lambda: editable() and app.run and (app.run.placed or app.run.locked),
    )
    commands.separate("Sources")
    add = partial(commands.add, "Sources")
    context.component_menu.addSeparator()
    context.component_menu.addActions(
        [
            add(
                "Split component",
                split_chosen,
                keys="Ctrl+T",
                enabled=lambda: unlocked() == 1,
            ),
            add(
                "Merge components",
                merge_chosen,
                keys="Ctrl+J",
                enabled=lambda: unlocked() > 1,
            ),
            lock,
        ]
    )


def _follow(context: WindowContext) -> None:
    run = context.app.run
    assert run

    def steps() -> Steps[Run]:
        yield 0.0
        return replace(run, owners=follow_placed(run.result, run.owners, run.placed | run.locked))

    context.fits.revise("Follow placed components", run, steps())
