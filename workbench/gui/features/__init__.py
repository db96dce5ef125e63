"""Each feature gives the window's parts their commands. A new one is a file and a line here."""

from collections.abc import Callable

from workbench.gui.features import (
    comparing,
    components,
    denoising,
    editing,
    examples,
    files,
    grouping,
    guiding,
    help,
    label_files,
    lessons,
    playing,
    repairing,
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
    denoising.install,
    sound_quality.install,
    scoring.install,
    comparing.install,
    unmixing.install,
    repairing.install,
    lessons.install,
    help.install,
)
