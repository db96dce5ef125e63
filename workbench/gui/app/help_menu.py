"""The Help menu."""

from functools import partial
from importlib.metadata import metadata

from PySide6.QtWidgets import QMessageBox

from workbench.gui.app.context import WindowContext
from workbench.gui.app.shortcuts_dialog import ShortcutsDialog


def install(context: WindowContext) -> None:
    commands, window = context.commands, context.window

    def about() -> None:
        package = metadata("separation-workbench")
        text = f"Separation Workbench {package['Version']}\n\n{package['Summary']}"
        QMessageBox.about(window, "About", text)

    add = partial(commands.add, workspace=None)
    add("help.keys", "Keys and mouse", lambda: ShortcutsDialog(window, commands).show(), keys="F1")
    add("help.about", "About", about)
