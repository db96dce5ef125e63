"""The Edit menu."""

from functools import partial

from workbench.gui.parts import Parts
from workbench.gui.widgets import menu_text


def install(parts: Parts) -> None:
    studio, commands = parts.studio, parts.commands
    add = partial(commands.add, "Edit")
    undo = add(
        "Undo", studio.undo, keys="Ctrl+Z", icon="undo", enabled=lambda: studio.document.undo_label
    )
    redo = add(
        "Redo",
        studio.redo,
        keys=("Ctrl+Shift+Z", "Ctrl+Y"),
        icon="redo",
        enabled=lambda: studio.document.redo_label,
    )

    def name_the_steps() -> None:
        document = studio.document
        for action, verb, step in (
            (undo, "Undo", document.undo_label),
            (redo, "Redo", document.redo_label),
        ):
            action.setText(menu_text(f"{verb}: {step}") if step else verb)

    commands.on_refresh(name_the_steps)
    commands.separate("Edit")
    add(
        "Select all components",
        lambda: studio.choose(range(len(studio.run.owners)) if studio.run else ()),
        keys="Ctrl+A",
        enabled=lambda: studio.run,
    )
    for name, keys, mark in (
        ("Start the selection at the playhead", "Shift+I", _mark_in),
        ("End the selection at the playhead", "Shift+O", _mark_out),
    ):
        add(name, partial(mark, parts), keys=keys, enabled=lambda: studio.is_ready)
    add("Cancel or deselect", partial(_escape, parts), keys="Esc")


def _mark_in(parts: Parts) -> None:
    studio, now = parts.studio, parts.monitor.seconds
    stop = studio.selection[1] if studio.selection else 0
    studio.select((now, stop if stop > now else studio.view.seconds))


def _mark_out(parts: Parts) -> None:
    studio, now = parts.studio, parts.monitor.seconds
    start = studio.selection[0] if studio.selection else 0
    studio.select((start if start < now else 0, now))
    parts.monitor.enter_selection()


def _escape(parts: Parts) -> None:
    """Takes back one thing, the most pressing first."""
    studio, monitor = parts.studio, parts.monitor
    if parts.fits.task:
        parts.fits.cancel()
    elif parts.status.job():
        parts.status.cancel_job()
    elif monitor.auditioning or monitor.hearing_input:
        monitor.audition(False)
    elif parts.notices.texts:
        parts.notices.clear()
    elif parts.stage.looks.now.tool != "Select":
        parts.stage.looks.set(tool="Select")
    elif studio.moment:
        studio.show_moment(None)
    elif studio.chosen:
        studio.choose(())
    elif studio.selection:
        studio.select(None)
    else:
        studio.stage(None)
    parts.stage.setFocus()
