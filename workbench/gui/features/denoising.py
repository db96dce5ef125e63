"""Removing noise: saying what it is, watching the dictionary learn, and live mode."""

from functools import cache

from workbench.gui.denoising.live_window import LiveWindow
from workbench.gui.denoising.noise_hints import NoiseHints
from workbench.gui.denoising.noise_panel import MARK, MarkStrip, NoisePanel
from workbench.gui.denoising.run_views import GaugeStrip, LearningView, RunControls
from workbench.gui.parts import Parts

LIVE = "Remove noise live"


def install(parts: Parts) -> None:
    studio, hints = parts.studio, NoiseHints(parts)

    @cache
    def live_window() -> LiveWindow:
        window = LiveWindow(parts, hints)
        parts.closers.append(window.close)
        # A blind test locks the commands and hides the sign, so the microphone must not stay open.
        parts.commands[LIVE].enabledChanged.connect(lambda on: None if on else window.stop())
        return window

    parts.commands.separate("Guide")
    parts.commands.add(
        "Guide",
        MARK,
        hints.mark_selection,
        keys="Shift+N",
        help="Learn the noise from the selection, in which it must sound alone",
        enabled=lambda: studio.is_ready and studio.selection,
    )
    parts.commands.separate("Run")
    parts.commands.add(
        "Run",
        f"{LIVE}…",
        lambda: live_window().bring_up(),
        keys="Ctrl+L",
        icon="microphone",
        help="Clean a microphone as it comes, with the neural network or with online PLCA",
        workspace=None,
    )
    parts.method_panel.extras.addWidget(NoisePanel(parts, hints))
    parts.stage.add_strip(MarkStrip(parts, hints))
    parts.stage.add_strip(GaugeStrip(parts))
    parts.stage.add_below(LearningView(parts), height=0.52)
    parts.sources.footer.addWidget(RunControls(parts))
    _link_form(parts, hints)


def _link_form(parts: Parts, hints: NoiseHints) -> None:
    """The form follows what is dragged elsewhere, so that the next run has the same values."""
    panel, shown = parts.method_panel, dict[str, float]()

    def follow() -> None:
        run = hints.run
        if run and run.method.name == panel.methods.value():
            for name, value in run.parameters.values().items():
                if name in ("reduction", "threshold") and shown.get(name) != value:
                    shown[name] = value
                    panel.form.show_values({name: value})

    parts.studio.changed.connect(follow)
