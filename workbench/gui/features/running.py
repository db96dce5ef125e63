"""The Run menu, which is also the history's."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt

from workbench.document.fitting import Fitting, Request, fit
from workbench.document.run import Run, Stem
from workbench.gui.dialogs.batch_dialog import BatchDialog
from workbench.gui.parts import Parts


def install(parts: Parts) -> None:
    studio, fits, panel, commands = parts.studio, parts.fits, parts.method_panel, parts.commands
    add = partial(commands.add, "Run")
    add("Run", panel.run, keys=("Ctrl+R", "Ctrl+Return"), enabled=panel.can_run)
    add("Step", panel.step, keys=".", enabled=lambda: studio.is_ready)
    add(
        "Pause",
        panel.toggle_pause,
        enabled=lambda: fits.task,
        checked=lambda: bool(fits.task and fits.task.paused),
    )
    commands.separate("Run")
    on_entry = [
        add(
            "Duplicate with a change…",
            partial(_duplicate, parts),
            keys="Ctrl+D",
            enabled=lambda: studio.run,
        ),
        add("Apply to whole", panel.extend, enabled=panel.can_extend),
        add("Bring up to date", partial(_update, parts), enabled=lambda: _fresh_input(parts)),
        add("Run on many files…", partial(_batch, parts), enabled=lambda: studio.run),
        add("Remove from history", partial(_remove, parts), enabled=lambda: studio.is_ready),
    ]
    parts.history.tree.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
    parts.history.tree.addActions(on_entry)


def _duplicate(parts: Parts) -> None:
    run, panel = parts.studio.run, parts.method_panel
    assert run
    panel.choose_method(run.method.name)
    panel.form.show_parameters(run.parameters)
    panel.form.focus_first_field()
    parts.studio.notify(
        "Change a setting and press Run. The new run inherits this one's sources.", "done"
    )


def _fresh_input(parts: Parts) -> Stem | None:
    """For a run that is out of date, its source as it is now."""
    run, work = parts.studio.run, parts.studio.work
    if not (run and isinstance(run.input, Stem) and work.is_out_of_date(run)):
        return None
    parent, source_id = work.entry(run.parent), run.input.source_id
    assert isinstance(parent, Run)
    exists = any(track.id == source_id for track in parent.tracks)
    return Stem(parent, source_id) if exists and not work.is_out_of_date(parent) else None


def _update(parts: Parts) -> None:
    run, stem = parts.studio.run, _fresh_input(parts)
    assert run
    assert stem
    request = Request(run.method, run.parameters, stem, run.span, like=run)
    if run.hints:
        request = replace(request, sources=run.sources, hints=run.hints)
    parts.fits.revise("Bring up to date", run, _in_place_of(run, fit(request)))


def _in_place_of(run: Run, fitting: Fitting) -> Fitting:
    fitted = yield from fitting
    return replace(fitted, id=run.id, notes=run.notes)


def _batch(parts: Parts) -> None:
    assert parts.studio.run
    BatchDialog(parts.window, parts.studio, parts.studio.run).show()


def _remove(parts: Parts) -> None:
    work = parts.studio.work
    assert work.current
    parts.studio.edit("Remove from history", work.removing(work.current))
