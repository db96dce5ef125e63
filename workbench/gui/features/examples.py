"""Teaching a source by example: solo takes, and the library of learned sounds."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QInputDialog, QMenu

from workbench.core.steps import Steps
from workbench.document import sounds
from workbench.document.recording import Recording, open_recording
from workbench.document.run import Run
from workbench.gui.dialogs.base import AUDIO_FILTER
from workbench.gui.features.guiding import add_hint, guided_run
from workbench.gui.parts import Parts
from workbench.gui.widgets import ask, menu_text
from workbench.methods.hints import Example


def install(parts: Parts) -> None:
    studio, commands = parts.studio, parts.commands
    add, guided = partial(commands.add, "Guide"), partial(guided_run, parts)

    def can_save() -> bool:
        return bool(
            studio.run and studio.source and sounds.can_save_sound(studio.run, studio.source.id)
        )

    commands.separate("Guide")
    take = add("Give a solo take…", partial(give_take, parts), enabled=guided)
    use = commands.submenu("Guide", "Use a learned sound", partial(_fill, partial(_use, parts)))
    save = add("Save as a learned sound…", partial(_save, parts), enabled=can_save)
    commands.submenu("Guide", "Delete a learned sound", partial(_fill, partial(_delete, parts)))
    commands.on_refresh(lambda: use.setEnabled(guided() is not None))
    parts.sources.menu.addSeparator()
    parts.sources.menu.addActions([take, use.menuAction(), save])


def _fill(chosen: Callable[[str], None], menu: QMenu) -> None:
    for name in sounds.sound_names():
        menu.addAction(menu_text(name), partial(chosen, name))
    if menu.isEmpty():
        menu.addAction("None has been saved yet").setEnabled(False)


def give_take(parts: Parts, title: str = "") -> None:
    studio, run, source = parts.studio, parts.studio.run, parts.studio.source
    assert run
    assert source
    title, folder = title or f"A solo take of {source.name}", str(studio.settings.folder())
    name, _ = QFileDialog.getOpenFileName(parts.window, title, folder, AUDIO_FILTER)

    def land(take: Recording) -> None:
        for notice in take.notices:
            studio.notify(notice, "warning")
        latest = studio.work.entry(run.id)
        if isinstance(latest, Run) and latest.source(source.id).id == source.id:
            add_hint(parts, "Solo take", latest, Example(source.id, take.name, take))

    if name:
        studio.tasks.start(f"Opening {Path(name).name}", open_recording(Path(name)), land)


def _use(parts: Parts, name: str) -> None:
    run, source = parts.studio.run, parts.studio.source
    assert run
    assert source
    add_hint(parts, "Learned sound", run, sounds.load_sound(name, source.id))


def _save(parts: Parts) -> None:
    studio, run, source = parts.studio, parts.studio.run, parts.studio.source
    assert run
    assert source
    prompt = "Save this source's spectra, for other recordings, as:"
    name, agreed = QInputDialog.getText(parts.window, "Learned sound", prompt, text=source.name)
    if agreed and sounds.has_sound(name):
        agreed = bool(ask(parts.window, f"Replace “{name}”?", "A sound has that name.", "Replace"))

    def steps() -> Steps[None]:
        yield 0.0
        sounds.save_sound(name, run, source.id)

    if agreed:
        studio.tasks.start("Saving", steps(), lambda _: studio.notify(f"Learned “{name}”.", "done"))


def _delete(parts: Parts, name: str) -> None:
    if ask(parts.window, f"Delete “{name}”?", "Sessions that use it keep their copy.", "Delete"):
        sounds.delete_sound(name)
