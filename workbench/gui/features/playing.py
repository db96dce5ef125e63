"""The Play menu, and auditioning with the arrow keys."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QMenu

from workbench.audio import devices
from workbench.core.errors import WorkbenchError
from workbench.gui.parts import Parts
from workbench.gui.widgets import menu_text

_ARROWS = {Qt.Key.Key_Down: 1, Qt.Key.Key_Right: 1, Qt.Key.Key_Up: -1, Qt.Key.Key_Left: -1}


def install(parts: Parts) -> None:
    studio, monitor, commands = parts.studio, parts.monitor, parts.commands
    add = partial(commands.add, "Play")

    def ready() -> bool:
        return studio.is_ready

    add(
        "Play or stop",
        lambda: monitor.set_playing(not monitor.playing),
        keys="Space",
        enabled=ready,
    )
    add("Rewind", monitor.rewind, keys="Home", icon="skip-previous", enabled=ready)
    add(
        "Loop",
        lambda: monitor.set_looping(not monitor.looping),
        keys="L",
        icon="repeat",
        help="Loop the selection, or else the whole recording",
        checked=lambda: monitor.looping,
    )
    commands.separate("Play")
    add(
        "Hear the input",
        lambda: monitor.hear_input(not monitor.hearing_input),
        keys="B",
        help="Flip between the input and the current mix",
        enabled=lambda: studio.run,
        checked=lambda: monitor.hearing_input,
    )
    add(
        "Hear selected components alone",
        lambda: monitor.audition(not monitor.auditioning),
        keys="A",
        enabled=lambda: studio.chosen,
        checked=lambda: monitor.auditioning,
    )
    add("Next component (↓)", partial(_step, parts, 1), enabled=lambda: studio.run)
    add("Previous component (↑)", partial(_step, parts, -1), enabled=lambda: studio.run)
    commands.separate("Play")
    commands.submenu("Play", "Output device", partial(_fill_devices, parts))
    parts.key_handlers.append(partial(_arrow, parts))


def _arrow(parts: Parts, event: QKeyEvent) -> bool:
    direction = _ARROWS.get(Qt.Key(event.key()))
    if direction:
        _step(parts, direction)
    return bool(direction)


def _step(parts: Parts, direction: int) -> None:
    """Hear the next component in the order shown."""
    groups, chosen = parts.stage.lanes.groups(), parts.studio.chosen
    if groups:
        places = [index for index, group in enumerate(groups) if group & chosen]
        beyond_either_end = -1 if direction > 0 else 0
        place = (max if direction > 0 else min)(places, default=beyond_either_end)
        parts.studio.choose(groups[(place + direction) % len(groups)])
        parts.monitor.audition(True)


def _fill_devices(parts: Parts, menu: QMenu) -> None:
    monitor = parts.monitor
    devices.rescan()
    try:
        names = devices.device_names("output")
    except WorkbenchError:
        names = []
    for name in (None, *names):
        action = menu.addAction(menu_text(name or "System default"))
        action.setCheckable(True)
        action.setChecked(name == monitor.device)
        action.triggered.connect(lambda _=False, name=name: monitor.set_device(name))
    if not names:
        menu.addAction("No sound device was found").setEnabled(False)
