"""The Play menu, and auditioning with the arrow keys."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QMenu

from workbench.audio import devices
from workbench.gui.app.context import WindowContext
from workbench.gui.app.playback import device_names
from workbench.gui.app.settings import UserSettings
from workbench.gui.separate.mix_playback import PlaybackMode
from workbench.gui.widgets.buttons import add_option
from workbench.gui.widgets.keyboard import ARROW_STEPS
from workbench.gui.widgets.text import menu_text

_MOVES = (  # each moves the playhead by a share of the visible time
    ("play.back", "Move back", "Ctrl+Left", -1 / 20),
    ("play.forward", "Move forward", "Ctrl+Right", 1 / 20),
    ("play.nudge_back", "Nudge back", "Ctrl+Shift+Left", -1 / 200),
    ("play.nudge_forward", "Nudge forward", "Ctrl+Shift+Right", 1 / 200),
)
_HEARINGS = {
    PlaybackMode.ORIGINAL: (
        "play.original", "Hear the original", "B", "Original",
        "Flip between the mix and the untouched recording",
    ),
    PlaybackMode.FLIPPED: (
        "play.flip", "Hear it without the step", "Shift+B", "Flip step",
        "Flip between the mix with and without the selected step",
    ),
    PlaybackMode.UNTIL: ("play.until", "Hear it up to the step", "U", "", ""),
    PlaybackMode.COMPONENTS: ("play.audition", "Hear selected components alone", "A", "", ""),
}  # fmt: skip


def install(context: WindowContext) -> None:
    app, playback, commands = context.app, context.playback, context.commands
    add, tour = commands.add, _ComponentTour(context)
    add_transport = partial(add, enabled=lambda: app.is_ready)

    def move(share: float) -> None:
        view = app.timeline.view
        playback.go_to(playback.seconds + share * (view.stop - view.start))

    add_transport("play.toggle", "Play or stop", playback.toggle_playing, keys="Space")
    add_transport("play.rewind", "Rewind", playback.rewind, keys="Home", icon="skip-previous")
    add_transport("play.end", "Go to the end", playback.go_to_end, keys="End")
    for id, text, keys, share in _MOVES:
        add_transport(id, text, partial(move, share), keys=keys)
    add(
        "play.loop",
        "Loop",
        playback.toggle_looping,
        keys="L",
        icon="repeat",
        help="Loop the selection, or else the whole recording",
        checked=lambda: playback.looping,
    )
    commands.add_separator("play")
    for hearing, (id, text, keys, short, help) in _HEARINGS.items():
        add(
            id,
            text,
            partial(playback.toggle_hearing, hearing),
            keys=keys,
            help=help,
            short=short,
            enabled=partial(playback.can_hear, hearing),
            checked=partial(lambda own: playback.hearing is own, hearing),
        )
    add("play.next", "Next component (↓)", partial(tour.step, 1), enabled=lambda: app.grouped)
    add(
        "play.previous",
        "Previous component (↑)",
        partial(tour.step, -1),
        enabled=lambda: app.grouped,
    )
    commands.add_separator("play")
    commands.submenu("play.device", "Output device", partial(_fill_devices, app.settings))
    context.key_handlers.append(tour.handle_key)
    app.loaded.connect(tour.end)


class _ComponentTour:
    """Auditions one component after another, in the order in which they were first shown.

    The order is fixed because a component that is sent to another source moves in the list. After a
    split, the other half comes next. An interrupted tour resumes where it stopped.
    """

    def __init__(self, context: WindowContext) -> None:
        self._context = context
        self._groups: list[frozenset[int]] = []
        self._basis: object = None
        self._reached: frozenset[int] | None = None

    def end(self) -> None:
        self._basis = None

    def handle_key(self, event: QKeyEvent) -> bool:
        direction = ARROW_STEPS.get(Qt.Key(event.key()))
        if direction:
            self.step(direction)
        return bool(direction)

    def step(self, direction: int) -> None:
        context = self._context
        step, shown, chosen = context.app.grouped, context.stage.lanes.groups(), context.app.chosen
        if not (step and shown):
            return
        basis = step.id, context.stage.display.choices.order
        under_way = context.playback.auditioning or chosen == self._reached
        if not (under_way and basis == self._basis and {*self._groups} <= {*shown}):
            self._groups, self._basis = shown, basis
        if chosen in self._groups:
            after = self._groups.index(chosen) + 1
            self._groups[after:after] = [group for group in shown if group not in self._groups]
        selected = [index for index, group in enumerate(self._groups) if group & chosen]
        current = max(selected, default=-1) if direction > 0 else min(selected, default=0)
        self._reached = self._groups[(current + direction) % len(self._groups)]
        context.app.choose(self._reached)
        context.playback.audition(True)


def _fill_devices(settings: UserSettings, menu: QMenu) -> None:
    devices.rescan()
    names = device_names("output")
    chosen = settings.output_device and devices.full_name(settings.output_device, names)
    for name in ("", *names):
        choose = partial(setattr, settings, "output_device", name)
        add_option(menu, menu_text(name or "System default"), name == chosen, choose)
    if not names:
        menu.addAction("No sound device was found").setEnabled(False)
