"""Removing noise: saying what it is, watching the dictionary learn, and live mode."""

from functools import cache

from workbench.gui.denoising.live_window import LiveWindow
from workbench.gui.denoising.noise_hints import NoiseHints
from workbench.gui.denoising.noise_panel import MARK, MarkStrip, NoisePanel
from workbench.gui.denoising.run_views import GaugeStrip, LearningView, RunControls, with_setting
from workbench.gui.parts import Parts
from workbench.gui.widgets import Number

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
        help="Clean a microphone as it comes, and watch the dictionary learn",
        workspace=None,
    )
    parts.method_panel.extras.addWidget(NoisePanel(parts, hints))
    parts.stage.add_strip(MarkStrip(parts, hints))
    parts.stage.add_strip(GaugeStrip(parts))
    parts.stage.add_below(LearningView(parts))
    parts.sources.footer.addWidget(RunControls(parts))
    _link_form(parts, hints)


def _link_form(parts: Parts, hints: NoiseHints) -> None:
    """The form's reduction acts on the run at once, and the form follows what is dragged."""
    panel, linked, shown = parts.method_panel, set[Number](), dict[str, float]()

    def reduce(decibels: float) -> None:
        run = hints.run
        if run and run.parameters.values()["reduction"] != decibels:
            parts.studio.edit_run("Change the reduction", with_setting(run, "reduction", decibels))

    def follow() -> None:
        run = hints.run
        for name in ("reduction", "threshold"):
            editor = panel.form.editors.get(name)
            if run and run.method.name == panel.methods.value() and isinstance(editor, Number):
                if shown.get(name) != (value := run.parameters.values()[name]):
                    shown[name] = value
                    editor.setValue(value)
                if name == "reduction" and editor not in linked:
                    linked.add(editor)
                    editor.editingFinished.connect(lambda editor=editor: reduce(editor.value()))

    parts.studio.changed.connect(follow)
