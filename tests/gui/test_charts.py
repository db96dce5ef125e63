import gc
from xml.etree import ElementTree

import numpy as np
import pytest
from PySide6.QtCore import QSize
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

from workbench.display.figure_layout import above, beside
from workbench.display.figures import (
    Axis,
    Bars,
    Figure,
    Heatmap,
    LanePlot,
    Line,
    Markers,
    bar_chart,
)
from workbench.gui.charts.export import save_figures
from workbench.gui.charts.style import ink, pixel_font
from workbench.gui.charts.view import ChartView
from workbench.gui.widgets import theme


@pytest.fixture
def show(qtbot):
    theme.apply("dark")
    view = ChartView()
    qtbot.addWidget(view)
    view.resize(600, 400)

    def show(layout):
        view.show_figures(layout)
        return view.page, view.picture().toImage()

    return show


def test_a_point_is_drawn_where_a_log_axis_puts_it_and_the_pointer_finds_it(show):
    axes = Axis("x", (10, 1000), log=True), Axis("y", (0, 4))
    page, picture = show(Figure("", *axes, Markers([100], [3], 2, shape="dot")))
    (plot,) = page.plots
    area, pixel = plot.area, plot.pixel_of(100, 3)
    assert pixel.toTuple() == pytest.approx((area.center().x(), area.top() + area.height() / 4))
    assert picture.pixelColor(pixel.toPoint()) == ink(2)
    assert plot.value_at(pixel) == pytest.approx((100, 3))
    assert plot.value_at(area.bottomRight() * 2) == pytest.approx((1000, 0))


def test_a_heatmap_has_its_first_row_at_the_bottom(show):
    heatmap = Heatmap(np.array([[1.0, 0], [0, 0]]), (0, 1))
    page, picture = show(Figure("", Axis("x", (0, 2)), Axis("y", (0, 2)), heatmap))
    cells = [(x, y) for x in (0.5, 1.5) for y in (0.5, 1.5)]
    colours = [picture.pixelColor(page.plots[0].pixel_of(*cell).toPoint()) for cell in cells]
    assert [colour == ink("plot") for colour in colours] == [False, True, True, True]


def test_a_column_shares_its_left_edge_and_a_square_stays_square(show):
    wide, narrow = (Figure("", Axis("x"), Axis("y", (0, top))) for top in (0.0004, 4))
    square = Figure("A title", Axis("x"), Axis("y"), square=True)
    upper, lower, right = (p.area for p in show(beside(above(wide, narrow), square))[0].plots)
    assert upper.left() == lower.left()
    assert right.width() == pytest.approx(right.height(), abs=1)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("y", [[], [np.nan, np.nan], [0, 0], [5, 5], [-1, np.inf], [1e-12, 1e12]])
@pytest.mark.parametrize("log", [False, True])
def test_data_without_a_usable_range_is_drawn(show, y, log):
    line = Line(range(len(y)), y, style="marked")
    page, _ = show(Figure("", Axis("x"), Axis("y", log=log), line))
    low, high = page.plots[0].view_box.viewRange()[1]
    assert -np.inf < low < high < np.inf


def test_redrawing_leaves_nothing_behind(show):
    lanes = Figure("H", Axis("t", (0, 1)), Axis(), LanePlot(np.eye(3), range(3)))
    layout = beside(lanes, Figure("", Axis("x"), Axis("y"), Markers([1], [1], shape="ring")))
    counts = []
    for each in (layout, lanes, None, layout, layout):
        counts.append(len(show(each)[0].scene().items()))
        gc.collect(0)
    assert counts[0] == counts[-1]


def test_an_svg_keeps_names_as_text_and_looks_like_the_png(show, tmp_path):
    odd = "<b>R&D</b>"
    line = Line([0, 1, 2], [0, 900, 100], 1, f"{odd}1", "marked")
    figure = Figure(f"{odd}2", Axis(f"{odd}3"), Axis("y"), line)
    layout = beside(figure, bar_chart("dB", Bars([3, -2], [0, 2], [f"{odd}4", "b"])))
    size = QSize(600, 300)
    for name in ("a.svg", "a.png"):
        save_figures(layout, tmp_path / name, size, pixel_font(12), density=1)
    root = ElementTree.parse(tmp_path / "a.svg").getroot()
    words = " ".join(root.itertext())
    assert all(f"{odd}{number}" in words for number in (1, 2, 3, 4))
    stroked = [shape for g in root.iter() if g.get("stroke", "none") != "none" for shape in g]
    assert "non-scaling-stroke" not in {shape.get("vector-effect") for shape in stroked}

    drawn = QImage(size, QImage.Format.Format_RGB32)
    with QPainter(drawn) as painter:
        QSvgRenderer(str(tmp_path / "a.svg")).render(painter)
    saved = QImage(str(tmp_path / "a.png")).convertToFormat(drawn.format())
    a, b = (np.frombuffer(each.constBits(), np.uint8).astype(int) for each in (drawn, saved))
    assert np.mean(abs(a - b) > 60) < 0.01
