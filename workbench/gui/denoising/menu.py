"""Removing noise: saying what it is, watching the dictionary learn, and live mode."""

from functools import cache

from workbench.gui.app.context import WindowContext
from workbench.gui.denoising.live_window import LiveWindow
from workbench.gui.denoising.noise_hints import NoiseHints
from workbench.gui.denoising.noise_panel import MARK, MarkStrip, NoisePanel
from workbench.gui.denoising.run_views import GaugeStrip, LearningView, RunControls

LIVE = "Remove noise live"


def install(context: WindowContext) -> None:
    app, hints = context.app, NoiseHints(context)

    @cache
    def live_window() -> LiveWindow:
        window = LiveWindow(context, hints)
        context.closers.append(window.close)
        # A blind test locks the commands and hides the sign, so the microphone must not stay open.
        context.commands[LIVE].enabledChanged.connect(lambda on: None if on else window.stop())
        return window

    context.commands.separate("Guide")
    context.commands.add(
        "Guide",
        MARK,
        hints.mark_selection,
        keys="Shift+N",
        help="Learn the noise from the selection, in which it must sound alone",
        enabled=lambda: app.is_ready and app.selection,
    )
    context.commands.separate("Run")
    context.commands.add(
        "Run",
        f"{LIVE}…",
        lambda: live_window().bring_up(),
        keys="Ctrl+L",
        icon="microphone",
        help="Clean a microphone as it comes, with the neural network or with online PLCA",
        workspace=None,
    )
    context.method_panel.extras.addWidget(NoisePanel(context, hints))
    context.stage.add_strip(MarkStrip(context, hints))
    context.stage.add_strip(GaugeStrip(context))
    context.stage.add_below(LearningView(context), height=0.52)
    context.sources.footer.addWidget(RunControls(context))
    _link_form(context, hints)


def _link_form(context: WindowContext, hints: NoiseHints) -> None:
    """The form follows what is dragged elsewhere, so that the next run has the same values."""
    panel, shown = context.method_panel, dict[str, float]()

    def follow() -> None:
        run = hints.run
        if run and run.method.name == panel.methods.value():
            for name, value in run.parameters.values().items():
                if name in ("reduction", "threshold") and shown.get(name) != value:
                    shown[name] = value
                    panel.form.show_values({name: value})

    context.app.changed.connect(follow)
