"""The Lessons workspace and its menu. Their code loads when the workspace is first opened."""

from functools import cached_property, partial
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

from workbench.gui.app.context import WindowContext

if TYPE_CHECKING:
    from workbench.gui.lessons.actions import Actions
    from workbench.gui.lessons.workspace import LessonsWorkspace

LESSONS = "Lessons"


class _Lazy:
    def __init__(self, context: WindowContext) -> None:
        self._context = context

    @cached_property
    def workspace(self) -> "LessonsWorkspace":
        from workbench.gui.lessons.workspace import LessonsWorkspace

        return LessonsWorkspace(self._context)

    @cached_property
    def actions(self) -> "Actions":
        from workbench.gui.lessons.actions import Actions

        return Actions(self._context, self.workspace)

    def build(self) -> tuple[QWidget, QWidget]:
        self.workspace.changed.connect(self._context.commands.refresh)
        self._context.workspaces.changed.connect(self._follow)
        return self.actions.toolbar(), self.workspace

    def is_presenting(self) -> bool:
        return self._context.workspaces.current == LESSONS and self.workspace.presenting.is_on

    def _follow(self) -> None:
        if self._context.workspaces.current == LESSONS:
            self.workspace.open(*self.workspace.page)
        else:
            self.workspace.rest()


def install(context: WindowContext) -> None:
    lazy, commands = _Lazy(context), context.commands
    context.workspaces.add(LESSONS, "The papers' experiments, live.", lazy.build)
    add = partial(commands.add, LESSONS, workspace=LESSONS)

    def present() -> None:
        context.workspaces.open(LESSONS)
        lazy.workspace.present(not lazy.is_presenting())

    add("Previous experiment", lambda: lazy.workspace.turn(-1), keys="PgUp", icon="chevron-left")
    add("Next experiment", lambda: lazy.workspace.turn(1), keys="PgDown", icon="chevron-right")
    add("Play or stop the lesson", lambda: lazy.workspace.play_or_stop(), keys="Space")
    add(
        "Reset the experiment",
        lambda: lazy.workspace.reset(),
        icon="restore",
        help="Put the controls and the scene back as they were",
    )
    commands.separate(LESSONS)
    add(
        "Open in Separate",
        lambda: lazy.actions.open_in_separate(),
        icon="open-in-app",
        help="Add this audio to the session, with the runs shown here or ones like them",
        enabled=lambda: lazy.workspace.output and lazy.workspace.output.template,
    )
    add(
        "Present",
        present,
        keys=("F5", "F11"),
        icon="presentation",
        help="Full screen, in large type. PgUp and PgDn turn pages, and Esc leaves",
        checked=lazy.is_presenting,
        workspace=None,
    )
