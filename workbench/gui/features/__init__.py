"""Each feature gives the window's parts their commands. A new one is a file and a line here."""

from collections.abc import Callable

from workbench.gui.features import (
    comparing,
    components,
    editing,
    examples,
    files,
    grouping,
    guiding,
    help,
    label_files,
    playing,
    running,
    scoring,
    sound_quality,
    unmixing,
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
    guiding.install,
    components.install,
    examples.install,
    label_files.install,
    sound_quality.install,
    scoring.install,
    comparing.install,
    unmixing.install,
    help.install,
)
