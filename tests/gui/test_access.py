from collections import Counter

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractSpinBox,
    QComboBox,
    QHeaderView,
    QSlider,
    QTableView,
)

from workbench.gui.panels.stem_handle import StemHandle
from workbench.methods import METHODS

CONTROLS = QAbstractButton, QAbstractSpinBox, QComboBox, QSlider


def test_every_control_has_a_tooltip_and_takes_the_keyboard(opened):
    ui = opened
    ui.run(components=3)
    for method in METHODS:
        ui.method_panel.choose_method(method.name)
    for name in ui.workspaces.tabs:
        ui.workspaces.open(name)
    controls = [
        control
        for kind in CONTROLS
        for control in ui.top.findChildren(kind)
        if not control.objectName().startswith("qt_")
        and not isinstance(control.parent(), QHeaderView | QTableView)
    ]
    assert len(controls) > 150

    def names(widgets):
        return [
            (type(w).__name__, type(w.parent()).__name__, getattr(w, "text", str)())
            for w in widgets
        ]

    assert names(each for each in controls if not each.toolTip()) == []
    # A stem's drag handle needs a mouse; Export does the same from the keyboard.
    reachable = (each for each in controls if not isinstance(each, StemHandle))
    assert (
        names(each for each in reachable if not each.focusPolicy() & Qt.FocusPolicy.TabFocus) == []
    )


def test_no_key_has_two_commands_in_one_workspace(ui):
    for workspace in ui.workspaces.tabs:
        actions = [a for a in ui.commands.actions.values() if a.data() in (None, workspace)]
        keys = Counter(key.toString() for action in actions for key in action.shortcuts())
        assert keys.most_common(1)[0][1] == 1, keys.most_common(1)
