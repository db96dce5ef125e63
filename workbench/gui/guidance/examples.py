"""Telling a method what a source sounds like: by a solo take, or by a saved learned sound."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QInputDialog, QMenu

from workbench.document.io import sounds
from workbench.document.recording import Recording
from workbench.document.run import Run
from workbench.gui.app.context import WindowContext
from workbench.gui.app.file_actions import open_audio_file
from workbench.gui.app.state import required
from workbench.gui.app.tasks import as_steps
from workbench.gui.guidance.menu import add_hint, guided_run
from workbench.gui.widgets.dialog import ask
from workbench.gui.widgets.text import menu_text
from workbench.methods.hints import Example
from workbench.methods.method import Takes


def install(context: WindowContext) -> None:
    app, commands = context.app, context.commands
    takes_examples = partial(guided_run, context, Takes.EXAMPLES)

    def can_save() -> bool:
        return bool(app.run and app.source and sounds.can_save_sound(app.run, app.source.id))

    commands.add_separator("guide")
    commands.add(
        "guide.take", "Give a solo take…", partial(give_take, context), enabled=takes_examples
    )
    fill, takes_sounds = partial(_fill, context, _use), partial(guided_run, context, Takes.SOUNDS)
    commands.submenu("guide.use_sound", "Use a learned sound", fill, takes_sounds)
    commands.add(
        "guide.learn", "Save as a learned sound…", partial(_save, context), enabled=can_save
    )
    commands.submenu("guide.forget", "Delete a learned sound", partial(_fill, context, _delete))
    context.sources.menu.addSeparator()
    context.sources.menu.addActions(commands.some("guide.take", "guide.use_sound", "guide.learn"))


def _fill(
    context: WindowContext, chosen: Callable[[WindowContext, str], None], menu: QMenu
) -> None:
    for name in sounds.sound_names():
        menu.addAction(menu_text(name), partial(chosen, context, name))
    if menu.isEmpty():
        menu.addAction("None has been saved yet").setEnabled(False)


def give_take(context: WindowContext, title: str = "") -> None:
    app, run, source = context.app, required(context.app.run), required(context.app.source)

    def on_done(take: Recording) -> None:
        for notice in take.notices:
            app.notify(notice, "warning")
        latest = app.work.entry(run.id)
        if isinstance(latest, Run) and latest.source(source.id).id == source.id:
            add_hint(context, "Solo take", latest, Example(source.id, take.name, take))

    open_audio_file(app, context.window, title or f"A solo take of {source.name}", on_done)


def _use(context: WindowContext, name: str) -> None:
    run, source = required(context.app.run), required(context.app.source)
    add_hint(context, "Learned sound", run, sounds.load_sound(name, source.id))


def _save(context: WindowContext) -> None:
    app, run, source = context.app, required(context.app.run), required(context.app.source)
    prompt = "Save this source's spectra, for other recordings, as:"
    name, agreed = QInputDialog.getText(context.window, "Learned sound", prompt, text=source.name)
    if agreed and sounds.has_sound(name):
        detail = "A sound has that name."
        agreed = bool(ask(context.window, f"Replace “{name}”?", detail, yes="Replace"))

    if agreed:
        steps = as_steps(lambda: sounds.save_sound(name, run, source.id))
        app.tasks.start("Saving", steps, lambda _: app.notify(f"Learned “{name}”.", "done"))


def _delete(context: WindowContext, name: str) -> None:
    detail = "Sessions that use it keep their copy."
    if ask(context.window, f"Delete “{name}”?", detail, yes="Delete"):
        sounds.delete_sound(name)
