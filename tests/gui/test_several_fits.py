"""Starting a fit while another is under way."""

from dataclasses import replace

import pytest
from PySide6.QtWidgets import QPushButton

from workbench.document.fitting import Request
from workbench.gui.separate import fits
from workbench.methods.factorization.nmf import NMF
from workbench.methods.hints import Mark


def test_a_fit_goes_on_when_another_starts_and_lands_without_taking_the_stage(opened):
    ui = opened
    ui.fill("nmf", components=3, iterations=5)
    ui.press(".")  # paused, so it lasts as long as the test needs
    ui.until(lambda: ui.app.preview)
    first = ui.fits.task
    ui.fits.start(Request(NMF, NMF.parameters(components=2, iterations=2), ui.app.input))
    assert ui.status.job() is first
    ui.until(lambda: ui.app.run)
    assert ui.fits.task is first
    ui.click(ui.method_panel.pause_button)
    ui.settle()
    assert [run.parameters.components for run in ui.app.work.runs] == [2, 3]
    assert ui.app.run.parameters.components == 2
    ui.click(ui.notices.findChild(QPushButton))
    assert ui.app.run.parameters.components == 3
    assert not ui.questions


@pytest.mark.parametrize("answer", ["Cancel", "Stop it"])
def test_a_long_change_of_the_same_run_is_stopped_only_if_the_user_agrees(
    opened, monkeypatch, answer
):
    ui = opened
    monkeypatch.setattr(fits, "_LONG_SECONDS", -1)
    ui.select(0.2, 1)
    run = ui.run("nmf", components=2, iterations=2)
    ui.click(ui.method_panel.extend_button)
    ui.answers.append(answer)
    ui.fits.refit("Mark", replace(run, hints=(Mark(0, 0.3, 0.5),)))
    ui.settle()
    assert ui.questions[0].startswith("Stop “Apply to whole”?")
    kept = answer == "Cancel"
    assert (ui.app.run.is_whole, not ui.app.run.hints) == (kept, kept)


def test_a_further_hint_restarts_the_refit_with_both(opened, monkeypatch):
    ui = opened
    monkeypatch.setattr(fits, "_LONG_SECONDS", -1)
    first = ui.run("nmf", components=2, iterations=2)
    for mark in (Mark(0, 0.3, 0.5), Mark(1, 0.7, 0.9)):
        ui.fits.refit("Mark", replace(ui.app.run, hints=(*ui.app.run.hints, mark)))
    ui.settle()
    assert len(ui.app.run.hints) == 2 and ui.app.run.result is not first.result
    assert not ui.questions
