"""Working on single components: lock, let the others follow, split and merge."""

from dataclasses import replace
from functools import partial

from workbench.core.steps import Steps
from workbench.document.components import can_edit_components, merge, split
from workbench.document.run import Run
from workbench.gui.features.guiding import guided_run
from workbench.gui.parts import Parts
from workbench.methods.grouping import follow_placed


def install(parts: Parts) -> None:
    studio, commands = parts.studio, parts.commands

    def editable() -> bool:
        return bool(studio.run and can_edit_components(studio.run) and parts.fits.task is None)

    def unlocked() -> int:
        """How many components are chosen, if all of them may be changed."""
        free = editable() and studio.run and not studio.chosen & studio.run.locked
        return len(studio.chosen) if free else 0

    def all_locked() -> bool:
        return bool(studio.run and studio.chosen and studio.chosen <= studio.run.locked)

    def toggle_lock() -> None:
        run = studio.run
        assert run
        locked = run.locked - studio.chosen if all_locked() else run.locked | studio.chosen
        studio.edit_run("Unlock" if all_locked() else "Lock", replace(run, locked=locked))

    def split_chosen() -> None:
        assert studio.run
        parts.fits.revise("Split component", studio.run, split(studio.run, min(studio.chosen)))

    def merge_chosen() -> None:
        assert studio.run
        parts.fits.revise("Merge components", studio.run, merge(studio.run, studio.chosen))

    commands.separate("Guide")
    lock = commands.add(
        "Guide",
        "Lock selected components",
        toggle_lock,
        keys="Shift+L",
        enabled=lambda: guided_run(parts) and studio.chosen,
        checked=all_locked,
    )
    commands.add(
        "Guide",
        "Let the rest follow those placed by hand",
        partial(_follow, parts),
        keys="F",
        enabled=lambda: editable() and studio.run and (studio.run.placed or studio.run.locked),
    )
    commands.separate("Sources")
    add = partial(commands.add, "Sources")
    parts.component_menu.addSeparator()
    parts.component_menu.addActions(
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


def _follow(parts: Parts) -> None:
    run = parts.studio.run
    assert run

    def steps() -> Steps[Run]:
        yield 0.0
        return replace(run, owners=follow_placed(run.result, run.owners, run.placed | run.locked))

    parts.fits.revise("Follow placed components", run, steps())
