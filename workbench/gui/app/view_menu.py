"""The View menu."""

from functools import partial

from workbench.gui.app.context import WindowContext
from workbench.gui.widgets import theme


def install(context: WindowContext) -> None:
    app, commands = context.app, context.commands
    add = partial(commands.add, "View")

    def zoom(factor: float) -> None:
        across = app.view.across(context.playback.seconds)
        app.look_at(app.view.zoomed(factor, across if 0 <= across <= 1 else 0.5))

    def zoom_to_selection() -> None:
        assert app.selection
        app.look_at(app.view.showing(*app.selection))

    def switch_theme() -> None:
        name = "light" if theme.is_dark() else "dark"
        app.settings.set_text("theme", name)
        theme.apply(name)

    def switch_type() -> None:
        large = not theme.has_large_type()
        app.settings.set_text("type", "large" if large else "")
        theme.set_large_type(large)

    def has_audio() -> bool:
        return app.input is not None

    add("Zoom in", partial(zoom, 2), keys=("Ctrl++", "Ctrl+="), enabled=has_audio)
    add("Zoom out", partial(zoom, 0.5), keys="Ctrl+-", enabled=has_audio)
    add("Zoom to selection", zoom_to_selection, keys="Ctrl+E", enabled=lambda: app.selection)
    add("Fit all", lambda: app.look_at(app.view.whole()), keys="Ctrl+F", enabled=has_audio)
    commands.separate("View")
    add("Light theme", switch_theme, checked=lambda: not theme.is_dark(), workspace=None)
    add(
        "Large type", switch_type, keys="Ctrl+Shift+T", checked=theme.has_large_type, workspace=None
    )
    commands.separate("View")
    context.add_tool(
        "Select", "V", "cursor-text", "Click to seek, drag to select a span", lambda: True
    )
    context.add_tool(
        "Pick",
        "K",
        "eyedropper-variant",
        "Click a sound to select the components behind it, without moving the playhead",
        lambda: app.run,
    )
