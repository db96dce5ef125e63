"""The View menu."""

from functools import partial

from workbench.gui.app.context import WindowContext
from workbench.gui.viewers.display_options import Tool
from workbench.gui.widgets import theme
from workbench.gui.widgets.buttons import action_button


def install(context: WindowContext) -> None:
    app, commands, timeline = context.app, context.commands, context.app.timeline
    add_zoom, zoom = partial(commands.add, enabled=lambda: app.recording), context.playback.zoom
    add = partial(commands.add, workspace=None)

    def switch_theme() -> None:
        app.settings.theme = name = "light" if theme.is_dark() else "dark"
        theme.apply(name)

    def switch_type() -> None:
        app.settings.large_type = large = not theme.has_large_type()
        theme.set_large_type(large)

    add_zoom("view.zoom_in", "Zoom in", partial(zoom, 2), keys=("Ctrl++", "Ctrl+="))
    add_zoom("view.zoom_out", "Zoom out", partial(zoom, 0.5), keys="Ctrl+-")
    commands.add(
        "view.selection",
        "Zoom to selection",
        timeline.show_selection,
        keys="Ctrl+E",
        enabled=lambda: timeline.selection,
    )
    add_zoom("view.all", "Fit all", timeline.show_all, keys="Ctrl+F")
    commands.add(
        "view.pictures",
        "The step's pictures",
        app.toggle_folded,
        keys="I",
        icon="chart-timeline-variant",
        help="Show the step's pictures, or give their room to the spectrogram",
        enabled=lambda: app.pictured_method,
        checked=lambda: bool(app.pictured_method) and not app.is_folded,
    )
    context.stage.bar.tools.addWidget(action_button(commands["view.pictures"], with_text=False))
    commands.add_separator("view")
    add("view.light_theme", "Light theme", switch_theme, checked=lambda: not theme.is_dark())
    add(
        "view.large_type",
        "Large type",
        switch_type,
        keys="Ctrl+Shift+T",
        checked=theme.has_large_type,
    )
    commands.add_separator("view")
    help = "Click to seek, drag to select a span"
    context.add_tool(Tool.SELECT, "Select", "V", "cursor-text", help, lambda: True)
    help = "Click a sound to select the components behind it, without moving the playhead"
    context.add_tool(Tool.PICK, "Pick", "K", "eyedropper-variant", help, lambda: app.grouped)
