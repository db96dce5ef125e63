"""The box plot of an evaluation."""

from pathlib import Path

import numpy as np
from PySide6.QtCore import QSize

from workbench.display.figures import Axis, Figure, FigureLayer
from workbench.evaluation.reports import PLOT
from workbench.evaluation.results import BASELINES, Results
from workbench.evaluation.statistics import compare
from workbench.evaluation.tables import ALL, figure_title
from workbench.gui.charts.export import save_figures
from workbench.gui.charts.style import pixel_font
from workbench.gui.compare.charts import KEY, box_layers, shortened
from workbench.gui.widgets.text import counted
from workbench.listening.formats import MIXTURE

_WIDTH, _ROW_HEIGHT, _MARGINS_HEIGHT, _TYPE_SIZE = 760, 46, 130, 13  # of the file, in pixels


def box_plot(results: Results, figure: str, source: str | None, alone: bool = False) -> Figure:
    """A box for each method, over the items. One that stands `alone` has a title and a key."""
    comparison = compare(results, figure, source)
    summaries = comparison.summaries()
    if figure == "sar":  # the mix has no artefacts, and would squeeze the others into a line
        summaries.pop(MIXTURE, None)
    values = np.concatenate([comparison.values[name] for name in summaries] or [np.zeros(1)])
    margin = 0.06 * float(np.ptp(values)) or 0.1
    scale = float(values.min() - margin), float(values.max() + margin)
    layers: list[FigureLayer] = []
    for row, (name, summary) in enumerate(summaries.items()):
        layers += box_layers(summary, -row, "dim" if name in BASELINES else "accent", scale)
    names = {-float(row): shortened(name) for row, name in enumerate(summaries)}
    x = Axis(figure_title(figure), (scale[0] - margin / 2, scale[1] + margin / 2))
    y = Axis(limits=(0.4 - max(len(names), 1), 0.5), ticks=names)
    title = f"{(source or ALL).capitalize()}, {counted(len(comparison.items), 'item')}"
    return Figure(title * alone, x, y, *layers, caption=KEY * alone)


def save_box_plot(results: Results, path: Path, figure: str, source: str | None) -> None:
    size = QSize(_WIDTH, _MARGINS_HEIGHT + _ROW_HEIGHT * len(results.methods))
    plot = box_plot(results, figure, source, alone=True)
    save_figures(plot, path, size, pixel_font(_TYPE_SIZE), paper="plot")


def save_overall_plot(results: Results, out: Path) -> None:
    save_box_plot(results, out / PLOT, "sdr", None)
