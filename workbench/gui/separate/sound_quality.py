"""The Sharpness and Smoothing sliders, which trade bleed against artefacts without a refit."""

import math

from workbench.gui.app.context import WindowContext
from workbench.gui.widgets.inputs import Slider
from workbench.gui.widgets.layout import container, grid
from workbench.gui.widgets.text import Readout, label

_STEPS_PER_DOUBLING = 8
_MS_PER_STEP = 10


def install(context: WindowContext) -> None:
    app = context.app
    help = (
        "Sharper masks let less bleed through but bring more artefacts. The stems still sum to "
        "the recording. Double-click to reset."
    )
    sharpness = Slider(-_STEPS_PER_DOUBLING, 2 * _STEPS_PER_DOUBLING, 0, help)
    sharpness.setObjectName("sharpness")
    help = (
        "Smoothing the masks over time calms artefacts but softens attacks. Double-click to reset."
    )
    smoothing, values = Slider(0, 25, 0, help), [Readout("250 ms"), Readout("250 ms")]
    layout = grid(
        (label("Sharpness"), sharpness, values[0]),
        (label("Smoothing"), smoothing, values[1]),
        spacing=6,
    )
    layout.setContentsMargins(0, 2, 0, 0)
    layout.setVerticalSpacing(2)
    panel = container(layout)
    context.sources.footer.addWidget(panel)

    def sharpen(steps: int) -> None:
        app.edit_step("Sharpness", sharpness.gesture, sharpness=2 ** (steps / _STEPS_PER_DOUBLING))

    def smooth(steps: int) -> None:
        app.edit_step("Smoothing", smoothing.gesture, smoothing=float(steps * _MS_PER_STEP))

    def refresh() -> None:
        step = app.grouped
        panel.setVisible(step is not None and step.method.editable)
        if step:
            sharpness.show_value(round(math.log2(step.sharpness) * _STEPS_PER_DOUBLING))
            smoothing.show_value(round(step.smoothing / _MS_PER_STEP))
            values[0].setText(f"{step.sharpness:.1f}")
            values[1].setText(f"{step.smoothing:.0f} ms")

    sharpness.moved.connect(sharpen)
    smoothing.moved.connect(smooth)
    app.changed.connect(refresh)
