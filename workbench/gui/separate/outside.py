"""The dialog for the user's outside commands, and the form's shortcuts to them."""

from collections.abc import Callable
from functools import partial

from PySide6.QtGui import QAction, QCursor
from PySide6.QtWidgets import QLineEdit, QListWidget, QMenu, QWidget

from workbench.core.errors import WorkbenchError
from workbench.document.outside import commands
from workbench.gui.app.context import WindowContext
from workbench.gui.widgets import theme
from workbench.gui.widgets.buttons import action_button, button
from workbench.gui.widgets.dialog import Dialog, ask
from workbench.gui.widgets.inputs import line_edit
from workbench.gui.widgets.layout import column, form_layout, row
from workbench.gui.widgets.text import label, menu_text, tooltip
from workbench.methods.external.commands import COMMAND

_EXPLANATION = (
    f"Write {commands.INPUT} for the WAV file that it reads, and {commands.OUTPUT} for the folder "
    "that it writes its stems to. Put quotes round a path with spaces."
)


class CommandsDialog(Dialog):
    """`saved` gets the name of the command that was added or changed."""

    def __init__(self, parent: QWidget, saved: Callable[[str], object]) -> None:
        known = commands.saved_commands()  # first, since it may refuse
        super().__init__(parent, "Outside commands", "Save")
        self._saved, self._known = saved, known
        self.names = QListWidget()
        self.names.setToolTip(tooltip("Your commands. Choose one to change it."))
        self.names.setAccessibleName("Your commands")
        self.names.setFixedHeight(6 * self.fontMetrics().height())
        self.name = line_edit("", "What steps and sessions call it.")
        self.line = line_edit("", "The program and its arguments.", commands.EXAMPLE)
        self.line.setMinimumWidth(460)
        self.new = button("New", "Add another command.", self._begin_new, wide=True)
        self.delete = button("Delete", "Delete the chosen command.", self._delete, wide=True)
        self.problem = label("", "warning", wrap=True)
        self.problem.setMinimumHeight(2 * self.fontMetrics().height())
        self.cancel.setText("Close")
        listing = row(self.names, column(self.new, self.delete, None))
        listing.setStretch(0, 1)
        fields = form_layout({"Name": self.name, "Command": self.line})
        self.fill(listing, fields, label(_EXPLANATION, "dim", wrap=True), self.problem, None)
        self.names.addItems(list(known))
        self.names.currentTextChanged.connect(self._show)
        self._begin_new()

    def _begin_new(self) -> None:
        self.names.setCurrentRow(-1)
        self._show("")
        self.name.setFocus()

    def _show(self, name: str) -> None:
        self._chosen = name
        self.name.setText(name)
        self.line.setText(commands.joined(self._known.get(name, ())))
        self.delete.setEnabled(bool(name))
        self.problem.setText("")

    def _delete(self) -> None:
        name = self._chosen
        if ask(self, f"Delete “{name}”?", "Sessions keep the stems that it made.", yes="Delete"):
            try:
                commands.delete_command(name)
            except WorkbenchError as error:
                self.problem.setText(str(error))
                return
            self.names.takeItem(self.names.currentRow())
            self._begin_new()

    def accept(self) -> None:
        name = self.name.text()
        try:
            if (taken := commands.saved_name(name)) not in (None, self._chosen):
                raise WorkbenchError(f"There is a command “{taken}” already. Choose another name.")
            commands.save_command(name, commands.split(self.line.text()))
            if self._chosen and not taken:  # it was renamed
                commands.delete_command(self._chosen)
        except WorkbenchError as error:
            self.problem.setText(str(error))
            return
        self._saved(commands.saved_name(name) or name)
        super().accept()


def install(context: WindowContext) -> None:
    app, panel = context.app, context.method_panel

    def choose(name: str) -> None:
        if panel.method is COMMAND:
            panel.form.show_values({"command": name})

    def show_menu() -> None:
        menu = QMenu(panel)
        for name in commands.saved_commands():
            menu.addAction(menu_text(name), partial(choose, name))
        menu.addAction(edit)
        menu.aboutToHide.connect(menu.deleteLater)
        menu.popup(QCursor.pos())

    def follow_method() -> None:
        edit_button.setVisible(panel.method is COMMAND)
        field = panel.form.editors["command"] if panel.method is COMMAND else None
        if isinstance(field, QLineEdit):
            field.addAction(drop_down, QLineEdit.ActionPosition.TrailingPosition)
            if not (field.text() or panel.edited):
                app.attempt(lambda: choose(next(iter(commands.saved_commands()), "")))

    edit = context.commands.add(
        "steps.commands",
        "Outside commands…",
        partial(app.attempt, lambda: CommandsDialog(context.window, choose).open()),
        help="Add or change the separators that a step can run",
        short="Add or change commands…",
    )
    drop_down = QAction(theme.icon("menu-down"), "Choose one of your commands", panel)
    drop_down.triggered.connect(lambda: app.attempt(show_menu))
    edit_button = action_button(edit, wide=True)
    panel.extras.addWidget(edit_button)
    panel.method_changed.connect(follow_method)
    follow_method()
