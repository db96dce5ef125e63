"""Telling a method what a source sounds like: by a solo take, or by a saved learned sound."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QInputDialog, QMenu

from workbench.document.edits.steps import add_hints
from workbench.document.io import sounds
from workbench.document.recording import Recording
from workbench.document.source import Source
from workbench.document.step import Step
from workbench.gui.app.context import WindowContext
from workbench.gui.app.file_actions import open_audio_file
from workbench.gui.app.state import required
from workbench.gui.app.tasks import as_steps
from workbench.gui.guidance.menu import add_hint, guided_step
from workbench.gui.widgets.dialog import ask
from workbench.gui.widgets.text import menu_text
from workbench.methods.hints import Example
from workbench.methods.method import Takes


def install(context: WindowContext) -> None:
    app, commands = context.app, context.commands
    takes_examples = partial(guided_step, context, Takes.EXAMPLES)

    def can_save() -> bool:
        return bool(
            app.version and app.source and sounds.step_to_learn_from(app.version, app.source.id)
        )

    commands.add_separator("guide")
    commands.add(
        "guide.take", "Give a solo take…", partial(give_take, context), enabled=takes_examples
    )
    fill, takes_sounds = partial(_fill, context, _use), partial(guided_step, context, Takes.SOUNDS)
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
    """The take teaches the selected source or, in a cleaning step, the sound that is kept."""
    app, step, source = context.app, required(context.app.fitted), required(context.app.source)
    version_id, owner = required(app.version).id, 0 if step.method.family.cleans else source.id

    def on_done(take: Recording) -> None:
        for notice in take.notices:
            app.notify(notice, "warning")
        version = app.state.version(version_id)
        latest = version and version.step(step.id)
        if version and isinstance(latest, Step) and source.id in version.flow.present:
            hinted = add_hints(version, step.id, [Example(owner, take.name, take)])
            context.fits.request("Solo take", hinted, step.id)

    open_audio_file(app, context.window, title or f"A solo take of {source.name}", on_done)


def _use(context: WindowContext, name: str) -> None:
    step, source = required(context.app.fitted), required(context.app.source)
    add_hint(context, "Learned sound", step, sounds.load_sound(name, source.id))


def _save(context: WindowContext) -> None:
    save_sound_of(context, required(context.app.source))


def save_sound_of(context: WindowContext, source: Source) -> None:
    app = context.app
    step = required(sounds.step_to_learn_from(required(app.version), source.id))
    prompt = "Save this source's spectra, for other recordings, as:"
    name, agreed = QInputDialog.getText(context.window, "Learned sound", prompt, text=source.name)
    if agreed and sounds.has_sound(name):
        detail = "A sound has that name."
        agreed = bool(ask(context.window, f"Replace “{name}”?", detail, yes="Replace"))

    if agreed:
        steps = as_steps(lambda: sounds.save_sound(name, step, source.id))
        app.tasks.start("Saving", steps, lambda _: app.notify(f"Learned “{name}”.", "done"))


def _delete(context: WindowContext, name: str) -> None:
    detail = "Sessions that use it keep their copy."
    if ask(context.window, f"Delete “{name}”?", detail, yes="Delete"):
        sounds.delete_sound(name)
