"""Adds the denoising commands, controls and viewers to the window."""

from functools import cache, partial

from workbench.gui.app.context import WindowContext
from workbench.gui.denoising.frame_view import FrameView
from workbench.gui.denoising.live_window import LiveWindow
from workbench.gui.denoising.noise_hints import NoiseHints
from workbench.gui.denoising.noise_panel import MarkStrip, NoisePanel
from workbench.gui.denoising.step_views import FrameCurveStrip, LearningView, StepControls


def install(context: WindowContext) -> None:
    app, hints = context.app, NoiseHints(context)

    @cache
    def live_window() -> LiveWindow:
        window = LiveWindow(context, hints)
        context.closers.append(window.close)
        # A blind test disables the commands and hides the indicator, so the microphone is closed.
        live.enabledChanged.connect(lambda on: None if on else window.controller.stop())
        return window

    context.commands.add_separator("guide")
    context.commands.add(
        "guide.noise",
        "Mark selection as noise",
        hints.mark_selection,
        keys="Shift+N",
        help="Learn the noise from the selection, in which it must sound alone",
        short="Mark as noise",
        enabled=lambda: app.is_ready and app.timeline.selection,
    )
    live = context.commands.add(
        "file.live",
        "Remove noise live…",
        lambda: live_window().bring_up(),
        keys="Ctrl+L",
        icon="microphone",
        help="Clean a microphone as it comes, with the neural network or with online PLCA",
        workspace=None,
    )
    context.commands.menus["file"].insertAction(context.commands["file.mixture"], live)
    context.method_panel.extras.addWidget(NoisePanel(context, hints))
    context.stage.add_strip(MarkStrip(context, hints))
    context.stage.add_strip(FrameCurveStrip(context))
    frames = FrameView()
    atoms = LearningView(context, frames)
    context.stage.add_below(atoms, height=0.46)
    context.stage.add_below(frames, height=0.34)
    for name, key, step in (("previous", "<", -1), ("next", ">", 1)):
        context.commands.add(
            f"play.{name}_frame",
            f"{name.capitalize()} frame",
            partial(atoms.step, step),
            keys=key,
            help=f"Show what online PLCA held at the {name} frame",
            enabled=atoms.can_step,
        )
    context.sources.footer.addWidget(StepControls(context))
