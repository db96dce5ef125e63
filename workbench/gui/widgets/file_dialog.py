"""Repairs to Qt's own file dialog, which systems without a native one get.

While a path is typed, it selects each folder that the text passes through, and never lets go of the
folder on show. Enter would then take that folder instead of what was typed. And its icons are
black, whatever the theme.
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
