"""The View menu."""

from functools import partial

from workbench.gui import theme
from workbench.gui.parts import Parts


def install(parts: Parts) -> None:
    studio, commands = parts.studio, parts.commands
    add = partial(commands.add, "View")

    def zoom(factor: float) -> None:
        across = studio.view.across(parts.monitor.seconds)
        studio.look_at(studio.view.zoomed(factor, across if 0 <= across <= 1 else 0.5))

    def zoom_to_selection() -> None:
        assert studio.selection
        studio.look_at(studio.view.showing(*studio.selection))

    def switch_theme() -> None:
        name = "light" if theme.is_dark() else "dark"
        studio.settings.set_text("theme", name)
        theme.apply(name)

    def switch_type() -> None:
        large = not theme.has_large_type()
        studio.settings.set_text("type", "large" if large else "")
        theme.set_large_type(large)

    def has_audio() -> bool:
        return studio.input is not None

    add("Zoom in", partial(zoom, 2), keys=("Ctrl++", "Ctrl+="), enabled=has_audio)
    add("Zoom out", partial(zoom, 0.5), keys="Ctrl+-", enabled=has_audio)
    add("Zoom to selection", zoom_to_selection, keys="Ctrl+E", enabled=lambda: studio.selection)
    add("Fit all", lambda: studio.look_at(studio.view.whole()), keys="Ctrl+F", enabled=has_audio)
    commands.separate("View")
    add("Light theme", switch_theme, checked=lambda: not theme.is_dark(), workspace=None)
    add(
        "Large type", switch_type, keys="Ctrl+Shift+T", checked=theme.has_large_type, workspace=None
    )
    commands.separate("View")
    parts.add_tool(
        "Select", "V", "cursor-text", "Click to seek, drag to select a span", lambda: True
    )
    parts.add_tool(
        "Pick",
        "K",
        "eyedropper-variant",
        "Click a sound to select the components behind it, without moving the playhead",
        lambda: studio.run,
    )
