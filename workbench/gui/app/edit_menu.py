"""The Edit menu."""

from functools import partial

from workbench.gui.app.context import WindowContext
from workbench.gui.widgets.controls import menu_text


def install(context: WindowContext) -> None:
    app, commands = context.app, context.commands
    add = partial(commands.add, "Edit")
    undo = add(
        "Undo", app.undo, keys="Ctrl+Z", icon="undo", enabled=lambda: app.document.undo_label
    )
    redo = add(
        "Redo",
        app.redo,
        keys=("Ctrl+Shift+Z", "Ctrl+Y"),
        icon="redo",
        enabled=lambda: app.document.redo_label,
    )

    def name_the_steps() -> None:
        document = app.document
        for action, verb, step in (
            (undo, "Undo", document.undo_label),
            (redo, "Redo", document.redo_label),
        ):
            action.setText(menu_text(f"{verb}: {step}") if step else verb)

    commands.on_refresh(name_the_steps)
    commands.separate("Edit")
    add(
        "Select all components",
        lambda: app.choose(range(len(app.run.owners)) if app.run else ()),
        keys="Ctrl+A",
        enabled=lambda: app.run,
    )
    for name, keys, mark in (
        ("Start the selection at the playhead", "Shift+I", _mark_in),
        ("End the selection at the playhead", "Shift+O", _mark_out),
    ):
        add(name, partial(mark, context), keys=keys, enabled=lambda: app.is_ready)
    add("Cancel or deselect", partial(_escape, context), keys="Esc")


def _mark_in(context: WindowContext) -> None:
    app, now = context.app, context.playback.seconds
    stop = app.selection[1] if app.selection else 0
    app.select((now, stop if stop > now else app.view.seconds))


def _mark_out(context: WindowContext) -> None:
    app, now = context.app, context.playback.seconds
    start = app.selection[0] if app.selection else 0
    app.select((start if start < now else 0, now))
    context.playback.enter_selection()


def _escape(context: WindowContext) -> None:
    """Takes back one thing, the most pressing first."""
    app, playback = context.app, context.playback
    if context.fits.task:
        context.fits.cancel()
    elif context.status.job():
        context.status.cancel_job()
    elif playback.auditioning or playback.hearing_input:
        playback.audition(False)
    elif context.notices.texts:
        context.notices.clear()
    elif context.stage.display.now.tool != "Select":
        context.stage.display.set(tool="Select")
    elif app.moment:
        app.show_moment(None)
    elif app.chosen:
        app.choose(())
    elif app.selection:
        app.select(None)
    else:
        app.stage(None)
    context.stage.setFocus()
