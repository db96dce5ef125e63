"""The features of the window, in the order in which they add their menu items."""

from workbench.gui.app import edit_menu, file_menu, help_menu, play_menu, view_menu
from workbench.gui.compare import menu as compare_menu
from workbench.gui.denoising import menu as denoising_menu
from workbench.gui.guidance import examples, label_files
from workbench.gui.guidance import menu as guidance_menu
from workbench.gui.lessons import menu as lessons_menu
from workbench.gui.repair import menu as repair_menu
from workbench.gui.separate import (
    completion,
    component_menu,
    moving,
    outside,
    plug_ins,
    scoring,
    sound_quality,
    sources_menu,
    span_gains,
    stems,
    steps_menu,
)
from workbench.gui.subtraction import references
from workbench.gui.unmixing import menu as unmixing_menu

FEATURES = (
    file_menu.install,
    edit_menu.install,
    view_menu.install,
    play_menu.install,
    steps_menu.install,
    sources_menu.install,
    moving.install,
    span_gains.install,
    stems.install,
    completion.install,
    outside.install,
    plug_ins.install,
    guidance_menu.install,
    component_menu.install,
    examples.install,
    label_files.install,
    denoising_menu.install,
    references.install,
    sound_quality.install,
    scoring.install,
    compare_menu.install,
    unmixing_menu.install,
    repair_menu.install,
    lessons_menu.install,
    help_menu.install,
)
