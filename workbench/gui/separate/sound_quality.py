"""The live trade between bleed and artefacts."""

import math
from dataclasses import replace

from PySide6.QtWidgets import QGridLayout

from workbench.gui.app.context import WindowContext
from workbench.gui.widgets.controls import Readout, Slider, holding, label

_STEPS_PER_DOUBLING = 8
_MS_PER_STEP = 10


def install(context: WindowContext) -> None:
    app = context.app
    sharpness = Slider(
        -_STEPS_PER_DOUBLING,
        2 * _STEPS_PER_DOUBLING,
        0,
        "Sharper masks let less bleed through but bring more artefacts. The stems still sum to "
        "the input. Double-click to reset.",
    )
    smoothing = Slider(
        0,
        25,
        0,
        "Smoothing the masks over time calms artefacts but softens attacks. Double-click to reset.",
    )
    grid, values = QGridLayout(), [Readout("250 ms"), Readout("250 ms")]
    grid.setContentsMargins(0, 2, 0, 0)
    grid.setVerticalSpacing(2)
    for line, (name, slider) in enumerate((("Sharpness", sharpness), ("Smoothing", smoothing))):
        slider.setObjectName(name)
        for place, widget in enumerate((label(name), slider, values[line])):
            grid.addWidget(widget, line, place)
    panel = holding(grid)
    context.sources.footer.addWidget(panel)

    def sharpen(steps: int) -> None:
        assert app.run
        run = replace(app.run, sharpness=2 ** (steps / _STEPS_PER_DOUBLING))
        app.edit_run("Sharpness", run, sharpness.gesture)

    def smooth(steps: int) -> None:
        assert app.run
        run = replace(app.run, smoothing=float(steps * _MS_PER_STEP))
        app.edit_run("Smoothing", run, smoothing.gesture)

    def refresh() -> None:
        run = app.run
        panel.setVisible(run is not None and run.method.editable)
        if run:
            sharpness.show_value(round(math.log2(run.sharpness) * _STEPS_PER_DOUBLING))
            smoothing.show_value(round(run.smoothing / _MS_PER_STEP))
            values[0].setText(f"{run.sharpness:.1f}")
            values[1].setText(f"{run.smoothing:.0f} ms")

    sharpness.moved.connect(sharpen)
    smoothing.moved.connect(smooth)
    app.changed.connect(refresh)
