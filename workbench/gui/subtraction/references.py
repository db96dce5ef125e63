"""Choosing the references of "Remove bleed", under its form."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QMenu, QWidget

from workbench.core.steps import Steps
from workbench.document.channels import channel_names, pick_channels
from workbench.document.edits.steps import Request, add_hints
from workbench.document.io.opening import open_recordings
from workbench.document.recording import Recording
from workbench.gui.app.context import WindowContext
from workbench.gui.app.state import required
from workbench.gui.guidance.menu import set_hints
from workbench.gui.widgets.buttons import button, dynamic_menu
from workbench.gui.widgets.files import choose_files
from workbench.gui.widgets.layout import clear_layout, column, container, row
from workbench.gui.widgets.text import label, menu_text, tooltip
from workbench.methods.hints import Reference, hints_of
from workbench.methods.method import Takes
from workbench.methods.repair.family import REMOVED
from workbench.methods.subtraction.debleed import DEBLEED


def install(context: WindowContext) -> None:
    panel = ReferencePanel(context)
    context.method_panel.extras.addWidget(panel)
    context.method_panel.amendments.append(panel.amend)
    context.method_panel.starters[DEBLEED.name] = panel.start


class ReferencePanel(QWidget):
    """The first reference starts the step, and each further one refits it."""

    def __init__(self, context: WindowContext) -> None:
        super().__init__()
        self._context, self._app, self._form = context, context.app, context.method_panel
        self._listed: list[Reference] = []
        self.menu = dynamic_menu(self, self._fill_menu)
        help = "A track that bleeds into this one, or the music that plays under it."
        self.add_button = button("Add a reference…", help, menu=self.menu, wide=True)
        self._list = column(spacing=0)
        self.setLayout(column(self._list, self.add_button, spacing=4))
        self._form.method_changed.connect(self._refresh)
        self._app.changed.connect(self._refresh)
        self._refresh()

    def _references(self) -> list[Reference]:
        return hints_of(self._form.edited.hints, Reference) if self._form.edited else []

    def amend(self, request: Request) -> Request:
        """A step on a further selection gets the references of the selected one."""
        is_ours = Takes.REFERENCES in request.method.takes
        return replace(request, hints=tuple(self._references())) if is_ours else request

    def start(self) -> None:
        if self._references():
            self._form.add(self._form.request())
        else:
            self._choose_files()

    def _refresh(self) -> None:
        method, references = self._form.method, self._references()
        self.setVisible(bool(method and Takes.REFERENCES in method.takes))
        if references == self._listed:
            return
        self._listed = references
        clear_layout(self._list)
        for reference in references:
            name, remove = label(reference.name, clip=True), partial(self._remove, reference)
            name.setToolTip(tooltip(reference.name))
            cross = button("", "Do without this reference.", remove, "close", "flat")
            cross.setEnabled(len(references) > 1)
            self._list.addWidget(container(row(name, cross)))
        self._form.fit_height()

    def _fill_menu(self, menu: QMenu) -> None:
        own = self._app.recording
        if own is None or not self._app.is_ready:
            return
        menu.addAction("From files…", self._choose_files)
        used = [reference.signal for reference in self._references()]
        for other in self._app.state.recordings:
            if other is not own and other not in used:
                menu.addAction(menu_text(other.name), partial(self._take, _opened(other)))
        for index, name in enumerate(channel_names(own) if own.channels > 1 else ()):
            text = ", ".join(filter(None, (f"Channel {index + 1} of this recording", name)))
            menu.addAction(menu_text(text), partial(self._take, _channel(own, index)))

    def _choose_files(self) -> None:
        title = "Choose the tracks that bleed into this one"
        if paths := choose_files(self, title, self._app.settings.folder):
            self._take(open_recordings(paths))

    def _take(self, opening: Steps[Sequence[Recording]]) -> None:
        app, step, request = self._app, self._form.edited, self._form.request()
        version_id = required(app.version).id

        def on_done(recordings: Sequence[Recording]) -> None:
            for notice in (notice for each in recordings for notice in each.notices):
                app.notify(notice, "warning")
            hints = tuple(Reference(REMOVED, each.name, each) for each in recordings)
            if (version := app.state.version(version_id)) is None:
                return
            if step is None:
                app.show(version_id)
                self._form.add(replace(request, hints=hints))
            elif version.step(step.id):
                hinted = add_hints(version, step.id, hints)
                self._context.fits.request("Add a reference", hinted, step.id)

        app.tasks.start("Opening the reference", opening, on_done)

    def _remove(self, reference: Reference) -> None:
        step = required(self._form.edited)
        others = tuple(hint for hint in step.hints if hint is not reference)
        set_hints(self._context, "Remove a reference", step, others)


def _opened(recording: Recording) -> Steps[Sequence[Recording]]:
    yield from ()
    return [recording]


def _channel(recording: Recording, index: int) -> Steps[Sequence[Recording]]:
    return [(yield from pick_channels(recording, [index]))]
