"""The Help menu."""

from functools import cache, partial
from importlib.metadata import metadata
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QMessageBox

from workbench.gui.app.context import WindowContext
from workbench.gui.app.shortcuts_dialog import ShortcutsDialog
from workbench.gui.app.workspaces import Workspace

if TYPE_CHECKING:
    from workbench.gui.app.manual import Manual

_PAGES = {
    Workspace.COMPARE: "reference/listening-tests.md",
    Workspace.LESSONS: "reference/lessons.md",
}


def install(context: WindowContext) -> None:
    commands, window = context.commands, context.window

    def about() -> None:
        package = metadata("separation-workbench")
        text = f"Separation Workbench {package['Version']}\n\n{package['Summary']}"
        QMessageBox.about(window, "About", text)

    @cache
    def manual() -> "Manual":
        from workbench.gui.app.manual import Manual

        return Manual(window)

    def show_manual() -> None:
        usual = "reference/window.md" if context.app.recording else "jobs/kick.md"
        manual().show_page(_PAGES.get(context.workspaces.current, usual))

    add = partial(commands.add, workspace=None)
    add("help.manual", "Manual", show_manual, keys="Shift+F1")
    add("help.keys", "Keys and mouse", lambda: ShortcutsDialog(window, commands).show(), keys="F1")
    add("help.about", "About", about)
