"""The Edit menu."""

from functools import partial

from workbench.gui.app.context import WindowContext
from workbench.gui.app.state import required
from workbench.gui.separate.mix_playback import PlaybackMode
from workbench.gui.viewers.display_options import Tool
from workbench.gui.widgets.text import menu_text


def install(context: WindowContext) -> None:
    app, timeline, playback = context.app, context.app.timeline, context.playback
    commands, add = context.commands, context.commands.add

    def undo_label() -> str | None:
        return app.document.undo_label

    def redo_label() -> str | None:
        return app.document.redo_label

    def name_the_steps() -> None:
        for id, step in (("edit.undo", undo_label()), ("edit.redo", redo_label())):
            verb = commands.titles[id]
            commands[id].setText(menu_text(f"{verb}: {step}") if step else verb)

    def select_all() -> None:
        app.choose(range(len(required(app.grouped).owners)))

    def start_here() -> None:
        now, stop = playback.seconds, timeline.selection[1] if timeline.selection else 0
        timeline.select((now, stop if stop > now else timeline.view.seconds))

    def end_here() -> None:
        now, start = playback.seconds, timeline.selection[0] if timeline.selection else 0
        timeline.select((start if start < now else 0, now))
        playback.enter_selection()

    add("edit.undo", "Undo", app.undo, keys="Ctrl+Z", icon="undo", enabled=undo_label)
    add(
        "edit.redo",
        "Redo",
        app.redo,
        keys=("Ctrl+Shift+Z", "Ctrl+Y"),
        icon="redo",
        enabled=redo_label,
    )
    commands.on_refresh(name_the_steps)
    commands.add_separator("edit")
    add("edit.all", "Select all components", select_all, keys="Ctrl+A", enabled=lambda: app.grouped)
    for id, text, handler, keys in (
        ("edit.mark_in", "Start the selection at the playhead", start_here, "Shift+I"),
        ("edit.mark_out", "End the selection at the playhead", end_here, "Shift+O"),
    ):
        add(id, text, handler, keys=keys, enabled=lambda: app.is_ready)
    add("edit.escape", "Cancel or deselect", partial(_escape, context), keys="Esc")


def _escape(context: WindowContext) -> None:
    """Cancel or deselect one thing: the first of these that applies."""
    app, playback = context.app, context.playback
    if context.fits.task:
        context.fits.cancel()
    elif (job := context.status.job()) and not context.fits.is_refit(job):
        context.status.cancel_job()
    elif playback.hearing is not PlaybackMode.MIX:
        playback.hear(PlaybackMode.MIX)
    elif context.notices.texts:
        context.notices.clear()
    elif context.stage.display.choices.tool != Tool.SELECT:
        context.stage.display.set(tool=Tool.SELECT)
    elif app.preview:
        app.show_preview(None)
    elif app.chosen:
        app.choose(())
    elif app.timeline.selection:
        app.timeline.select(None)
    elif app.version and app.version.steps and not context.method_panel.edited:
        app.select_step(app.version.steps[-1].id)
        context.method_panel.show_step()
    else:
        app.show_decoding(None)
    context.stage.setFocus()
