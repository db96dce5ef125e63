"""The Play menu, and auditioning with the arrow keys."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QMenu

from workbench.audio import devices
from workbench.core.errors import WorkbenchError
from workbench.gui.parts import Parts
from workbench.gui.widgets import menu_text

_MOVES = (  # each by a share of the time in view
    ("Move back", "Ctrl+Left", -1 / 20),
    ("Move forward", "Ctrl+Right", 1 / 20),
    ("Nudge back", "Ctrl+Shift+Left", -1 / 200),
    ("Nudge forward", "Ctrl+Shift+Right", 1 / 200),
)
_ARROWS = {Qt.Key.Key_Down: 1, Qt.Key.Key_Right: 1, Qt.Key.Key_Up: -1, Qt.Key.Key_Left: -1}


def install(parts: Parts) -> None:
    studio, monitor, commands = parts.studio, parts.monitor, parts.commands
    add = partial(commands.add, "Play")

    def ready() -> bool:
        return studio.is_ready

    def move(share: float) -> None:
        monitor.go_to(monitor.seconds + share * (studio.view.stop - studio.view.start))

    add(
        "Play or stop",
        lambda: monitor.set_playing(not monitor.playing),
        keys="Space",
        enabled=ready,
    )
    add("Rewind", monitor.rewind, keys="Home", icon="skip-previous", enabled=ready)
    add("Go to the end", monitor.wind_on, keys="End", enabled=ready)
    for name, keys, share in _MOVES:
        add(name, partial(move, share), keys=keys, enabled=ready)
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
    tour = _Tour(parts)
    add("Next component (↓)", partial(tour.step, 1), enabled=lambda: studio.run)
    add("Previous component (↑)", partial(tour.step, -1), enabled=lambda: studio.run)
    commands.separate("Play")
    commands.submenu("Play", "Output device", partial(_fill_devices, parts))
    parts.key_handlers.append(tour.handle_key)
    studio.loaded.connect(tour.end)


class _Tour:
    """Hearing one component after another, in the order that was shown when it began.

    A component that is sent to another source moves in the list, and must not take the tour along.
    After a split, the other half is next. A tour that was interrupted goes on where it stood.
    """

    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._groups: list[frozenset[int]] = []
        self._basis: object = None
        self._reached: frozenset[int] | None = None

    def end(self) -> None:
        self._basis = None

    def handle_key(self, event: QKeyEvent) -> bool:
        direction = _ARROWS.get(Qt.Key(event.key()))
        if direction:
            self.step(direction)
        return bool(direction)

    def step(self, direction: int) -> None:
        parts = self._parts
        run, shown, chosen = parts.studio.run, parts.stage.lanes.groups(), parts.studio.chosen
        if not (run and shown):
            return
        basis = run.id, parts.stage.looks.now.order
        under_way = parts.monitor.auditioning or chosen == self._reached
        if not (under_way and basis == self._basis and {*self._groups} <= {*shown}):
            self._groups, self._basis = shown, basis
        if chosen in self._groups:
            after = self._groups.index(chosen) + 1
            self._groups[after:after] = [group for group in shown if group not in self._groups]
        places = [index for index, group in enumerate(self._groups) if group & chosen]
        beyond_either_end = -1 if direction > 0 else 0
        place = (max if direction > 0 else min)(places, default=beyond_either_end)
        self._reached = self._groups[(place + direction) % len(self._groups)]
        parts.studio.choose(self._reached)
        parts.monitor.audition(True)


def _fill_devices(parts: Parts, menu: QMenu) -> None:
    monitor = parts.monitor
    devices.rescan()
    try:
        names = devices.device_names("output")
    except WorkbenchError:
        names = []
    chosen = monitor.device and devices.full_name(monitor.device, names)
    for name in (None, *names):
        action = menu.addAction(menu_text(name or "System default"))
        action.setCheckable(True)
        action.setChecked(name == chosen)
        action.triggered.connect(lambda _=False, name=name: monitor.set_device(name))
    if not names:
        menu.addAction("No sound device was found").setEnabled(False)
