"""Arrays, drawings, videos and the manual, through the window."""

import re
from xml.etree import ElementTree

import av
import numpy as np
import pytest
from PySide6.QtCore import QSize, QUrl
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QToolButton

from tests.scenes import tones, write
from workbench.gui.app.manual import FOLDER, Manual
from workbench.gui.app.snapshots import views
from workbench.gui.app.workspaces import Workspace
from workbench.gui.denoising.step_views import LearningView
from workbench.gui.separate.arrays_dialog import ArraysDialog
from workbench.gui.videos.movie import Movie, Still
from workbench.lessons.clips import load_clip

SAMPLES = tones(1, 8000).sum(axis=0)[:, 0]


@pytest.fixture
def short(ui, tmp_path, monkeypatch):
    monkeypatch.setattr(Movie, "size", QSize(480, 270))
    ui.open(write(tmp_path / "short.wav", SAMPLES, 8000))
    return ui


def decoded(path):
    """The grey pictures, and the left channel at 8 kHz."""
    with av.open(path) as file:
        pictures = [frame.to_ndarray(format="gray") for frame in file.decode(video=0)]
    with av.open(path) as file:
        sound = np.hstack([frame.to_ndarray() for frame in file.decode(audio=0)])
    return np.array(pictures, float), sound[0, ::6]


def test_a_fit_leaves_as_arrays_a_drawing_and_two_videos(short, tmp_path):
    ui = short
    step = ui.run(components=3, iterations=3)
    ui.commands["file.arrays"].trigger()
    ui.files.append(tmp_path / "fit")
    ui.click(ui.shown(ArraysDialog).confirm)
    ui.settle()
    assert np.array_equal(np.load(tmp_path / "fit.npz")["W"], step.result.w)

    ui.files.append(tmp_path / "whole")
    ui.choose_from("file.drawings", "Whole figure")
    root = ElementTree.parse(tmp_path / "whole.svg").getroot()
    assert len(root.findall(".//{*}image")) == 1  # the spectrogram
    assert {"DICTIONARY", "1 kHz"} <= set(map(str.strip, root.itertext()))
    picture = views(ui)["Whole figure"].pixmap().toImage()
    drawing = QImage(picture.size(), QImage.Format.Format_RGB32)
    with QPainter(drawing) as painter:
        QSvgRenderer(str(tmp_path / "whole.svg")).render(painter)
    assert np.abs(Still.of(drawing).pixels - Still.of(picture).pixels.astype(int)).mean() < 3

    ui.files.append(tmp_path / "fit")
    ui.choose_from("file.videos", "iterations")
    pictures, sound = decoded(tmp_path / "fit.mp4")
    assert len(pictures) == 43  # four scenes of 0.18 s, and a second to hold the last
    assert np.abs(pictures[0] - pictures[25]).mean() > 0.5  # the playhead is at 0 in both
    assert np.corrcoef(sound[:13000], np.resize(SAMPLES, 13000))[0, 1] > 0.98

    ui.app.timeline.select((0.5, 0.7))
    ui.files.append(tmp_path / "playing")
    ui.choose_from("file.videos", "playing")
    pictures, sound = decoded(tmp_path / "playing.mp4")
    assert np.corrcoef(sound[:1500], SAMPLES[4000:5500])[0, 1] > 0.98
    left = views(ui)["Whole figure"].boxes[ui.stage.spectrogram].left()
    playhead = (pictures[4] - pictures[0]).sum(axis=0).argmax()
    assert playhead == pytest.approx(left + ui.stage.spectrogram.x_of(0.66), abs=3)


def test_the_atoms_in_a_video_follow_its_playhead_and_not_the_window_s(ui, tmp_path):
    speech = load_clip("voice")[:32000]
    ui.open(write(tmp_path / "speech.wav", speech + load_clip("birds")[:32000] / 3, 16000))
    ui.add_step("online-plca")
    atoms = ui.top.findChild(LearningView)
    box, shown = views(ui)["Whole figure"].boxes[atoms], atoms.moment
    ui.app.timeline.select((0.5, 0.8))
    ui.files.append(tmp_path / "atoms")
    ui.choose_from("file.videos", "playing")
    pictures = decoded(tmp_path / "atoms.mp4")[0][:, box.top() + 30 : box.bottom()]
    assert np.abs(pictures[-1] - pictures[0]).max() > 40
    assert atoms.moment is shown


def test_a_lesson_takes_the_session_and_a_cancelled_video_leaves_nothing(short, tmp_path):
    ui = short
    ui.app.timeline.select((0.2, 0.9))
    lessons = ui.workspaces.open(Workspace.LESSONS)
    ui.settle()
    buttons = {each.text(): each for each in ui.top.findChildren(QToolButton)}
    menu = buttons["Your sound"].menu()
    menu.aboutToShow.emit()
    ui.choose_from(menu.actions()[1].menu(), "short.wav, the selection")
    assert lessons.text.in_use.text() == "Sound: short.wav, 0:00.2 to 0:00.9."
    assert "piano" not in lessons.text.text.text()
    before = lessons.text.formulas.grab().toImage()
    lessons.set(fit="is")
    assert lessons.text.formulas.grab().toImage() != before
    ui.settle()

    ui.files.append(tmp_path / "lesson")
    next(a for a in buttons["Save figures"].menu().actions() if "Video" in a.text()).trigger()
    ui.until(lambda: ui.status.job().fraction > 0)
    ui.status.cancel_job()
    ui.choose_from(menu, "The synthetic sound")
    assert [path.name for path in tmp_path.iterdir()] == ["short.wav"]
    assert "piano" in lessons.text.text.text()


def test_the_manual_opens_with_its_links_and_pictures(ui):
    ui.press("Shift+F1")
    manual = ui.shown(Manual)
    page = manual.page
    rows = [manual.contents.item(row) for row in range(manual.contents.count())]
    headings = [row.text() for row in rows if not row.flags()]
    assert headings == ["Jobs", "Reference", "Background"]
    assert len(rows) - len(headings) == len(list(FOLDER.rglob("*.md")))
    assert "A first separation" in page.toPlainText()
    (width,) = re.findall(r'<img src="../images/kick.png"[^>]* width="(\d+)"', page.toHtml())
    assert 400 < int(width) < page.viewport().width()
    page.anchorClicked.emit(QUrl("../reference/window.md#moving-sound-by-hand"))
    heading = page.document().find("Moving sound by hand")
    assert 0 <= page.cursorRect(heading).top() < 40
    ui.click(manual.back)
    assert page.path.name == "kick.md"
    ui.type_into(manual.search, "Kolmogorov")
    assert page.textCursor().selectedText() == "Kolmogorov"
