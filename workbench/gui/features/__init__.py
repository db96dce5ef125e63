"""Each feature gives the window's parts their commands. A new one is a file and a line here."""

from collections.abc import Callable

from workbench.gui.features import (
    editing,
    files,
    grouping,
    help,
    playing,
    repairing,
    running,
    viewing,
)
from workbench.gui.parts import Parts

FEATURES: tuple[Callable[[Parts], None], ...] = (
    files.install,
    editing.install,
    viewing.install,
    playing.install,
    running.install,
    grouping.install,
    repairing.install,
    help.install,
)
