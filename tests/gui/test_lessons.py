import threading
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QRect, QSize
from PySide6.QtWidgets import QToolButton

from tests.scenes import write
from workbench.core.steps import finish
from workbench.display.figures import Bars, LanePlot, Markers, Table
from workbench.document.session.file import open_session
from workbench.gui.app.workspaces import Workspace
from workbench.gui.widgets import theme
from workbench.lessons import NAMES
from workbench.lessons.catalogue import lesson_named


@pytest.fixture
def lessons(ui):
    ui.click(ui.workspaces.tabs[Workspace.LESSONS])
    return ui.workspaces.open(Workspace.LESSONS)


def show(ui, lessons, *page):
    lessons.open(*page)
    ui.until(lambda: lessons.output and lessons.experiment)
    lessons.view.repaint()


def place(lessons, x, y):
    """A point of the first figure."""
    return lessons.view.page.plots[0].pixel_of(x, y).toPoint()


def test_a_lecture_on_itakura_saito_against_euclid(ui, lessons, tmp_path):
    ui.press("PgDown")
    ui.settle()
    was_dark = theme.is_dark()
    ui.press("F5")
    assert (ui.top.isFullScreen(), theme.is_dark(), ui.status.isVisible()) == (True, False, False)
    assert lessons.view.type_size > 16
    ui.focus()
    final = lessons.output.results["costs"]
    ui.press(*["Left"] * 20)
    ui.settle()
    assert lessons.output.results["costs"]["is"] > final["is"]
    ui.click(lessons.reset_button)
    ui.settle()
    assert lessons.output.results["costs"] == final
    ui.press("PgDown")
    ui.settle()
    assert lessons.page == ("piano-notes", "hammer")
    heard = []
    lessons.playback.changed.connect(lambda: heard.append(lessons.playback.sound))
    ui.click(lessons.sounds.buttons["hammer, Itakura-Saito"])
    assert heard[0].name == "hammer, Itakura-Saito"
    lessons.playback.stop()
    ui.press("Esc")
    assert (ui.top.isFullScreen(), theme.is_dark()) == (False, was_dark)

    save = next(b for b in ui.top.findChildren(QToolButton) if b.text() == "Save figures")
    for kind, start in (("PNG", b"\x89PNG"), ("SVG", b"<?xml")):
        ui.files.append(tmp_path / "figure")
        ui.choose_from(save.menu(), kind)
        assert (tmp_path / f"figure.{kind.lower()}").read_bytes().startswith(start)

    ui.commands["lessons.open"].trigger()
    ui.settle()
    assert ui.workspaces.current == Workspace.SEPARATE
    ui.file_controller.save_to(tmp_path / "lecture.workbench")
    ui.settle()
    versions = finish(open_session(tmp_path / "lecture.workbench", {})).state.versions
    assert [each.steps[0].parameters.divergence for each in versions] == ["euclidean", "kl", "is"]


def test_the_plate_follows_the_pointer(ui, lessons):
    show(ui, lessons, "wave-plate")
    row, column = lessons.experiment.scene.sources[0]
    start = place(lessons, 0.05 * column + 0.025, 0.05 * row + 0.025)
    ui.drag(lessons.view, start, place(lessons, 2, 2), place(lessons, 3.125, 2.025))
    ui.until(lambda: (40, 62) in lessons.output.results["found"]["pursuit"])

    ui.click(lessons.tools.buttons["Wall"])
    ui.drag(lessons.view, place(lessons, 2.8, 2.025), place(lessons, 3.5, 2.025))
    ui.until(lambda: "inside a wall" in lessons.finding.text())
    show(ui, lessons, "wave-plate", "field")
    assert lessons.output.is_error  # the pages of a lesson share the scene
    ui.commands["lessons.reset"].trigger()
    ui.until(lambda: not lessons.output.is_error)
    ui.press("Space")
    ui.until(lambda: lessons.experiment.time > 14.5)


def test_a_silent_recording_is_named_and_the_lesson_goes_on(ui, lessons, tmp_path):
    show(ui, lessons, "dictionary-recovery", "atoms")
    own = next(b for b in ui.top.findChildren(QToolButton) if b.text() == "Your sound")
    for name, level in (("hush", 0), ("tone", 0.5)):
        ui.files.append(write(tmp_path / f"{name}.wav", level * np.sin(np.arange(40_000) / 9)))
        ui.choose_from(own.menu(), "From a file")
    assert "hush.wav is silent" in ui.said[0]
    assert "learned from tone.wav" in lessons.finding.text()


def test_every_page_fits_the_projector_and_names_its_axes(ui, lessons):
    for name in NAMES:
        for key in lesson_named(name).pages:
            show(ui, lessons, name, key)
            assert not lessons.output.is_error, lessons.output.finding
            assert ui.top.minimumSizeHint().width() <= 1280
            for plot in lessons.view.page.plots:
                figure = plot.figure
                has_rows = any(isinstance(layer, LanePlot | Bars) for layer in figure.layers)
                if isinstance(figure.layers[0] if figure.layers else None, Table):
                    continue
                assert figure.x.label
                assert figure.y.label or has_rows or name in ("sound-objects", "online-dictionary")
                assert min(plot.area.width(), plot.area.height()) > 30, (name, figure.title)


def test_leaving_the_workspace_stops_its_work(ui, lessons):
    show(ui, lessons, "group-sparsity", "overlap")
    before = lessons.output
    lessons.set(penalty=3)
    ui.until(lambda: lessons.output is not before and lessons.output.results["trials"] == 0)
    ui.click(ui.workspaces.tabs[Workspace.SEPARATE])
    ui.until(lambda: not lessons.runner.task.is_busy)
    assert lessons.output.results["trials"] == 0


def test_the_plate_numbers_its_sources(ui, lessons):
    show(ui, lessons, "wave-plate", "field")
    figure, numbered = lessons.view.page.plots[0].figure, lessons.view.grab().toImage()
    sources = next(x for x in figure.layers if isinstance(x, Markers) and x.handle == "sources")
    figure.layers = [replace(x, numbered=False) if x is sources else x for x in figure.layers]
    lessons.view.invalidate()
    bare = lessons.view.grab().toImage()
    for x, y in zip(sources.x, sources.y, strict=True):
        near = QRect(place(lessons, x, y) - QPoint(24, 24), QSize(48, 48))
        assert numbered.copy(near) != bare.copy(near)


def test_squeezed_buttons_paint_without_complaint(ui, lessons, qtlog):
    ui.settle()
    for each in lessons.findChildren(QToolButton):
        for size in ((100, 8), (100, 5), (5, 30)):
            each.resize(*size)
            each.grab()
    assert not [r.message for r in qtlog.records if r.message.startswith(("QPainter", "QFont"))]


def test_figures_of_earlier_settings_fade_until_theirs_are_computed(ui, lessons, monkeypatch):
    show(ui, lessons, "sound-objects")
    ui.settle()
    kind, go_on = type(lessons.experiment), threading.Event()
    outputs = kind.outputs

    def held_up(experiment):
        for output in outputs(experiment):
            yield output
            if output:
                go_on.wait(20)

    monkeypatch.setattr(kind, "outputs", held_up)
    lessons.set(length=150)
    ui.until(lambda: lessons.view.faded and not lessons.output.results)
    faded = {figure.title for figure in lessons.view.faded}
    go_on.set()
    assert "Convolutive" in faded and "NMF" not in faded
    ui.settle()
    assert not lessons.view.faded


def test_the_atoms_of_the_online_lesson_follow_the_playhead(ui, lessons):
    show(ui, lessons, "online-dictionary", "learning")
    lessons.playback.play(lessons.output.sounds[0])
    lessons.playback.seek(1.61)
    assert lessons.experiment.time == 1.6
    lessons.playback.stop()
    lessons.playback.seek(3)
    assert lessons.experiment.time == 1.6
