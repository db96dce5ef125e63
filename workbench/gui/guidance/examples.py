"""Teaching a source by example: solo takes, and the library of learned sounds."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QInputDialog, QMenu

from workbench.core.steps import Steps
from workbench.document.io import sounds
from workbench.document.io.opening import open_recording
from workbench.document.recording import Recording
from workbench.document.run import Run
from workbench.gui.app.context import WindowContext
from workbench.gui.guidance.menu import add_hint, guided_run
from workbench.gui.widgets.controls import ask, menu_text
from workbench.gui.widgets.dialog import AUDIO_FILTER
from workbench.methods.hints import Example


def install(context: WindowContext) -> None:
    app, commands = context.app, context.commands
    add, guided = partial(commands.add, "Guide"), partial(guided_run, context)

    def can_save() -> bool:
        return bool(app.run and app.source and sounds.can_save_sound(app.run, app.source.id))

    commands.separate("Guide")
    take = add("Give a solo take…", partial(give_take, context), enabled=guided)
    use = commands.submenu("Guide", "Use a learned sound", partial(_fill, partial(_use, context)))
    save = add("Save as a learned sound…", partial(_save, context), enabled=can_save)
    commands.submenu("Guide", "Delete a learned sound", partial(_fill, partial(_delete, context)))
    commands.on_refresh(lambda: use.setEnabled(guided() is not None))
    context.sources.menu.addSeparator()
    context.sources.menu.addActions([take, use.menuAction(), save])


def _fill(chosen: Callable[[str], None], menu: QMenu) -> None:
    for name in sounds.sound_names():
        menu.addAction(menu_text(name), partial(chosen, name))
    if menu.isEmpty():
        menu.addAction("None has been saved yet").setEnabled(False)


def give_take(context: WindowContext, title: str = "") -> None:
    app, run, source = context.app, context.app.run, context.app.source
    assert run
    assert source
    title, folder = title or f"A solo take of {source.name}", str(app.settings.folder())
    name, _ = QFileDialog.getOpenFileName(context.window, title, folder, AUDIO_FILTER)

    def land(take: Recording) -> None:
        for notice in take.notices:
            app.notify(notice, "warning")
        latest = app.work.entry(run.id)
        if isinstance(latest, Run) and latest.source(source.id).id == source.id:
            add_hint(context, "Solo take", latest, Example(source.id, take.name, take))

    if name:
        app.tasks.start(f"Opening {Path(name).name}", open_recording(Path(name)), land)


def _use(context: WindowContext, name: str) -> None:
    run, source = context.app.run, context.app.source
    assert run
    assert source
    add_hint(context, "Learned sound", run, sounds.load_sound(name, source.id))


def _save(context: WindowContext) -> None:
    app, run, source = context.app, context.app.run, context.app.source
    assert run
    assert source
    prompt = "Save this source's spectra, for other recordings, as:"
    name, agreed = QInputDialog.getText(context.window, "Learned sound", prompt, text=source.name)
    if agreed and sounds.has_sound(name):
        agreed = bool(
            ask(context.window, f"Replace “{name}”?", "A sound has that name.", "Replace")
        )

    def steps() -> Steps[None]:
        yield 0.0
        sounds.save_sound(name, run, source.id)

    if agreed:
        app.tasks.start("Saving", steps(), lambda _: app.notify(f"Learned “{name}”.", "done"))


def _delete(context: WindowContext, name: str) -> None:
    if ask(context.window, f"Delete “{name}”?", "Sessions that use it keep their copy.", "Delete"):
        sounds.delete_sound(name)
