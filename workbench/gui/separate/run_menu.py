"""The Run menu, which is also the history's."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt

from workbench.document.fitting import Fitting, Request, fit
from workbench.document.run import Run, Stem
from workbench.gui.app.context import WindowContext
from workbench.gui.separate.batch_dialog import BatchDialog


def install(context: WindowContext) -> None:
    app, fits, panel, commands = context.app, context.fits, context.method_panel, context.commands
    add = commands.add
    add("run.start", "Run", panel.run, keys=("Ctrl+R", "Ctrl+Return"), enabled=panel.can_run)
    add("run.step", "Step", panel.step, keys=".", enabled=lambda: app.is_ready)
    add(
        "run.pause",
        "Pause",
        panel.toggle_pause,
        enabled=lambda: fits.task,
        checked=lambda: bool(fits.task and fits.task.paused),
    )
    commands.add_separator("run")
    on_entry = [
        add(
            "run.duplicate",
            "Duplicate with a change…",
            partial(_duplicate, context),
            keys="Ctrl+D",
            enabled=lambda: app.run,
        ),
        add("run.extend", "Apply to whole", panel.extend, enabled=panel.can_extend),
        add(
            "run.update",
            "Bring up to date",
            partial(_update, context),
            enabled=lambda: _fresh_input(context),
        ),
        add("run.batch", "Run on many files…", partial(_batch, context), enabled=lambda: app.run),
        add(
            "run.remove",
            "Remove from history",
            partial(_remove, context),
            enabled=lambda: app.is_ready,
        ),
    ]
    context.history.tree.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
    context.history.tree.addActions(on_entry)


def _duplicate(context: WindowContext) -> None:
    run, panel = context.app.run, context.method_panel
    assert run
    panel.choose_method(run.method.name)
    panel.form.show_parameters(run.parameters)
    panel.form.focus_first_field()
    context.app.notify(
        "Change a setting and press Run. The new run inherits this one's sources.", "done"
    )


def _fresh_input(context: WindowContext) -> Stem | None:
    """For a run that is out of date, its source as it is now."""
    run, work = context.app.run, context.app.work
    if not (run and isinstance(run.input, Stem) and work.is_out_of_date(run)):
        return None
    parent, source_id = work.entry(run.parent), run.input.source_id
    assert isinstance(parent, Run)
    exists = any(track.id == source_id for track in parent.tracks)
    return Stem(parent, source_id) if exists and not work.is_out_of_date(parent) else None


def _update(context: WindowContext) -> None:
    run, stem = context.app.run, _fresh_input(context)
    assert run
    assert stem
    request = Request(run.method, run.parameters, stem, run.span, like=run)
    if run.hints:
        request = replace(request, sources=run.sources, hints=run.hints)
    context.fits.revise("Bring up to date", run, _in_place_of(run, fit(request)))


def _in_place_of(run: Run, fitting: Fitting) -> Fitting:
    fitted = yield from fitting
    return replace(fitted, id=run.id, notes=run.notes)


def _batch(context: WindowContext) -> None:
    assert context.app.run
    BatchDialog(context.window, context.app, context.app.run).show()


def _remove(context: WindowContext) -> None:
    work = context.app.work
    assert work.current
    context.app.edit("Remove from history", work.removing(work.current))
