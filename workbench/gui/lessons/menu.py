"""The Lessons workspace and its menu. Their code loads when the workspace is first opened."""

from functools import cache, partial
from typing import TYPE_CHECKING

from workbench.gui.app.context import WindowContext
from workbench.gui.app.workspaces import Workspace

if TYPE_CHECKING:
    from workbench.gui.lessons.actions import LessonActions
    from workbench.gui.lessons.workspace import LessonsWorkspace


def install(context: WindowContext) -> None:
    commands, workspaces = context.commands, context.workspaces
    add = partial(commands.add, workspace=Workspace.LESSONS)

    @cache
    def lessons() -> "LessonsWorkspace":
        from workbench.gui.lessons.workspace import LessonsWorkspace

        return LessonsWorkspace(context)

    @cache
    def actions() -> "LessonActions":
        from workbench.gui.lessons.actions import LessonActions

        return LessonActions(context, lessons())

    def is_presenting() -> bool:
        return workspaces.current == Workspace.LESSONS and lessons().presentation.is_on

    def present() -> None:
        workspaces.open(Workspace.LESSONS)
        lessons().present(not is_presenting())

    help = "The papers' experiments, live."
    workspaces.add(Workspace.LESSONS, "Lessons", help, lambda: (actions().toolbar(), lessons()))
    add(
        "lessons.previous",
        "Previous experiment",
        lambda: lessons().turn(-1),
        keys="PgUp",
        icon="chevron-left",
    )
    add(
        "lessons.next",
        "Next experiment",
        lambda: lessons().turn(1),
        keys="PgDown",
        icon="chevron-right",
    )
    add("lessons.play", "Play or stop the lesson", lambda: lessons().play_or_stop(), keys="Space")
    add(
        "lessons.reset",
        "Reset the experiment",
        lambda: lessons().reset(),
        icon="restore",
        help="Put the controls and the scene back as they were",
        short="Reset",
    )
    commands.add_separator("lessons")
    add(
        "lessons.open",
        "Open in Separate",
        lambda: actions().open_in_separate(),
        icon="open-in-app",
        help="Add this audio to the session, with the runs shown here or ones like them",
        enabled=lambda: (output := lessons().output) and output.template,
    )
    add(
        "lessons.present",
        "Present",
        present,
        keys=("F5", "F11"),
        icon="presentation",
        help="Full screen, in large type. PgUp and PgDn turn pages, and Esc leaves",
        checked=is_presenting,
        workspace=None,
    )
