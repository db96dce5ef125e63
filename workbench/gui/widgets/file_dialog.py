"""Two fixes to Qt's own file dialog, which is used where the system has no native one.

While a path is typed, the dialog selects each folder that the text passes through and leaves it
selected, so Enter would take that folder instead of the typed path. And its icons are black in any
theme.
"""

from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit, QListView, QToolButton, QWidget

from workbench.gui.widgets import theme

_ICONS = {
    "backButton": "arrow-left",
    "forwardButton": "arrow-right",
    "toParentButton": "arrow-up",
    "newFolderButton": "folder-plus-outline",
    "listModeButton": "view-grid-outline",
    "detailModeButton": "format-list-bulleted",
}


def mend_file_dialogs(application: QApplication) -> None:
    application.focusChanged.connect(_mend)


def _mend(_: QWidget | None, field: QWidget | None) -> None:
    if isinstance(field, QLineEdit) and not field.property("mended"):
        dialog = field.parent()
        if isinstance(dialog, QFileDialog) and (files := dialog.findChild(QListView, "listView")):
            field.setProperty("mended", True)
            field.textEdited.connect(files.clearSelection)
            for button in dialog.findChildren(QToolButton):
                if icon := _ICONS.get(button.objectName()):
                    button.setIcon(theme.icon(icon))
