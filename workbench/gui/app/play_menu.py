"""The Play menu, and auditioning with the arrow keys."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QMenu

from workbench.audio import devices
from workbench.core.errors import WorkbenchError
from workbench.gui.app.context import WindowContext
from workbench.gui.widgets.controls import menu_text

_MOVES = (  # each by a share of the time in view
    ("Move back", "Ctrl+Left", -1 / 20),
    ("Move forward", "Ctrl+Right", 1 / 20),
    ("Nudge back", "Ctrl+Shift+Left", -1 / 200),
    ("Nudge forward", "Ctrl+Shift+Right", 1 / 200),
)
_ARROWS = {Qt.Key.Key_Down: 1, Qt.Key.Key_Right: 1, Qt.Key.Key_Up: -1, Qt.Key.Key_Left: -1}


def install(context: WindowContext) -> None:
    app, playback, commands = context.app, context.playback, context.commands
    add = partial(commands.add, "Play")

    def ready() -> bool:
        return app.is_ready

    def move(share: float) -> None:
        playback.go_to(playback.seconds + share * (app.view.stop - app.view.start))

    add(
        "Play or stop",
        lambda: playback.set_playing(not playback.playing),
        keys="Space",
        enabled=ready,
    )
    add("Rewind", playback.rewind, keys="Home", icon="skip-previous", enabled=ready)
    add("Go to the end", playback.wind_on, keys="End", enabled=ready)
    for name, keys, share in _MOVES:
        add(name, partial(move, share), keys=keys, enabled=ready)
    add(
        "Loop",
        lambda: playback.set_looping(not playback.looping),
        keys="L",
        icon="repeat",
        help="Loop the selection, or else the whole recording",
        checked=lambda: playback.looping,
    )
    commands.separate("Play")
    add(
        "Hear the input",
        lambda: playback.hear_input(not playback.hearing_input),
        keys="B",
        help="Flip between the input and the current mix",
        enabled=lambda: app.run,
        checked=lambda: playback.hearing_input,
    )
    add(
        "Hear selected components alone",
        lambda: playback.audition(not playback.auditioning),
        keys="A",
        enabled=lambda: app.chosen,
        checked=lambda: playback.auditioning,
    )
    tour = _Tour(context)
    add("Next component (↓)", partial(tour.step, 1), enabled=lambda: app.run)
    add("Previous component (↑)", partial(tour.step, -1), enabled=lambda: app.run)
    commands.separate("Play")
    commands.submenu("Play", "Output device", partial(_fill_devices, context))
    context.key_handlers.append(tour.handle_key)
    app.loaded.connect(tour.end)


class _Tour:
    """Hearing one component after another, in the order that was shown when it began.

    A component that is sent to another source moves in the list, and must not take the tour along.
    After a split, the other half is next. A tour that was interrupted goes on where it stood.
    """

    def __init__(self, context: WindowContext) -> None:
        self._context = context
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
        context = self._context
        run, shown, chosen = context.app.run, context.stage.lanes.groups(), context.app.chosen
        if not (run and shown):
            return
        basis = run.id, context.stage.display.now.order
        under_way = context.playback.auditioning or chosen == self._reached
        if not (under_way and basis == self._basis and {*self._groups} <= {*shown}):
            self._groups, self._basis = shown, basis
        if chosen in self._groups:
            after = self._groups.index(chosen) + 1
            self._groups[after:after] = [group for group in shown if group not in self._groups]
        places = [index for index, group in enumerate(self._groups) if group & chosen]
        beyond_either_end = -1 if direction > 0 else 0
        place = (max if direction > 0 else min)(places, default=beyond_either_end)
        self._reached = self._groups[(place + direction) % len(self._groups)]
        context.app.choose(self._reached)
        context.playback.audition(True)


def _fill_devices(context: WindowContext, menu: QMenu) -> None:
    playback = context.playback
    devices.rescan()
    try:
        names = devices.device_names("output")
    except WorkbenchError:
        names = []
    chosen = playback.device and devices.full_name(playback.device, names)
    for name in (None, *names):
        action = menu.addAction(menu_text(name or "System default"))
        action.setCheckable(True)
        action.setChecked(name == chosen)
        action.triggered.connect(lambda _=False, name=name: playback.set_device(name))
    if not names:
        menu.addAction("No sound device was found").setEnabled(False)
