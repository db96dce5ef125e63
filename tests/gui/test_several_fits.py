"""Starting a fit while another is under way."""


def test_a_fit_goes_on_when_another_starts_and_lands_without_taking_the_stage(opened, tmp_path):
    ui = opened
    ui.fill("nmf", components=3, iterations=5)
    ui.press(".")  # paused, so it lasts as long as the test needs
    ui.until(lambda: ui.app.preview)
    first = ui.fits.task
    ui.file_controller.open([tmp_path / "tones.wav"])
    ui.until(lambda: len(ui.app.state.versions) == 2)
    assert ui.status.job() is first
    ui.fill("nmf", components=2, iterations=2)
    ui.click(ui.method_panel.run_button)
    ui.until(lambda: ui.app.fitted)
    assert ui.steps.tree.topLevelItem(0).text(1) == "fitting"
    first.pause(False)
    ui.settle()
    assert [len(version.steps[0].owners) for version in ui.app.state.versions] == [3, 2]
    assert ui.app.step.parameters.components == 2
    ui.click_row(ui.steps.tree.topLevelItem(0))
    ui.until(lambda: ui.app.step.parameters.components == 3)
    assert not ui.questions


def mark(ui, place, start, stop):
    ui.select(start, stop)
    ui.press(str(place + 1), "O")


def test_a_hint_during_a_change_of_the_same_step_loses_neither(opened, gate):
    ui = opened
    ui.select(0.2, 1)
    ui.run("nmf", components=2, iterations=2)
    gate.clear()
    ui.click(ui.method_panel.extend_button)
    ui.until(ui.status.job)
    mark(ui, 0, 0.3, 0.5)
    gate.set()
    ui.settle()
    basis = ui.app.step.fit.basis
    assert basis.is_whole and len(basis.hints) == 1
    assert not ui.questions


def test_a_further_hint_restarts_the_refit_with_both(opened, gate):
    ui = opened
    first = ui.run("nmf", components=2, iterations=2)
    gate.clear()
    mark(ui, 0, 0.3, 0.5)
    refit = ui.fits.task_of(ui.app.version, first)
    mark(ui, 1, 0.7, 0.9)
    assert refit.cancelled
    gate.set()
    ui.settle()
    assert len(ui.app.step.fit.basis.hints) == 2 and ui.app.step.result is not first.result
    assert not ui.questions
