"""The queue that applies a run's recipe to many files."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QTreeWidget, QTreeWidgetItem, QWidget

from workbench.core.errors import WorkbenchError
from workbench.document.batch.file_job import BatchOptions
from workbench.document.batch.queue import MOST_AT_ONCE, Batch
from workbench.document.batch.recipe import Recipe, recipe_of
from workbench.document.io.audio_files import find_audio
from workbench.document.io.export_names import NAME, SOURCE
from workbench.document.version import Version
from workbench.gui.app.state import AppState
from workbench.gui.app.tasks import Task
from workbench.gui.separate.export_options import ExportOptions, first_settings
from workbench.gui.widgets import theme
from workbench.gui.widgets.buttons import button
from workbench.gui.widgets.dialog import Dialog
from workbench.gui.widgets.files import FileDrop, choose_files, choose_folder
from workbench.gui.widgets.folder_field import FolderField
from workbench.gui.widgets.inputs import Number, checkbox
from workbench.gui.widgets.keyboard import DELETE_KEYS
from workbench.gui.widgets.layout import container, form_layout, row, set_enabled
from workbench.gui.widgets.text import counted, label, tooltip


class BatchDialog(Dialog):
    """Show it with `show`, so that the window stays usable. Closing it first stops the queue."""

    def __init__(self, parent: QWidget, app: AppState, version: Version) -> None:
        about = _about(recipe_of(version))  # first, since it may refuse
        super().__init__(parent, "Apply the steps to many files", "Start")
        self._app, self._version = app, version
        self._subfolders: dict[Path, Path] = {}
        self._files: list[Path] = []
        self._batch: Batch | None = None
        self._task: Task | None = None
        FileDrop(self, self.add)
        self.resize(860, 620)
        self.queue = QTreeWidget(columnCount=3)
        self.queue.setHeaderLabels(["File", "State", "Notes"])
        self.queue.setRootIsDecorated(False)
        self.queue.setToolTip(tooltip("The files to process. Delete takes the chosen ones out."))
        self.queue.setSelectionMode(QTreeWidget.SelectionMode.ExtendedSelection)
        for key in DELETE_KEYS:
            QShortcut(QKeySequence(key), self.queue, self._remove_chosen)
        self.queue.setColumnWidth(0, 180)
        self.queue.setColumnWidth(1, 80)
        folder = app.settings.folder
        help = "Each file gets a folder in this one, with its stems and session."
        self.out = FolderField(folder, folder / "stems", help)
        last = replace(app.state.export or first_settings(version), shown_names=False)
        self.options = ExportOptions(self, version, last, f"{NAME}/{SOURCE}")
        cores = min(os.cpu_count() or 1, MOST_AT_ONCE)
        help = f"How many files are processed at once, up to {cores}."
        self.at_once = Number(1, cores, 0, "", help)
        help = "Without this, files that are done are skipped, or fail if the settings differ."
        self.overwrite = checkbox("Overwrite earlier output", help)
        at_once = row(self.at_once, 14, self.overwrite, None)
        more = {"Write to": self.out.with_button(), "Files at once": at_once}
        form = form_layout(self.options.rows() | more)
        self.recursive = checkbox("With subfolders", "They are mirrored in the output.", True)
        self._adding = container(
            row(
                button("Add files…", "Or drop files and folders here.", self._choose_files, "plus"),
                button("Add a folder…", "Its audio and video files.", self._choose_folder, "plus"),
                self.recursive,
                button("Clear", "Empty the queue.", lambda: self._list([])),
                None,
            )
        )
        self._form = container(form)
        self.message = label("", "dim", wrap=True)
        self.fill(label(about, wrap=True), self._adding, self.queue, self._form, self.message)
        app.tasks.polled.connect(self._show_progress)
        self._list([])

    def add(self, paths: Iterable[Path]) -> None:
        try:
            if self._task is None:
                found = find_audio(paths, self.recursive.isChecked(), self.out.path())
                self._subfolders |= found.subfolders
                self._list([*self._files, *found.files])
                self.message.setText(" ".join([self.message.text(), *found.notices]))
        except WorkbenchError as error:
            self.message.setText(str(error))

    def _list(self, files: Iterable[Path]) -> None:
        self._files, self._batch = list(dict.fromkeys(files)), None
        self.queue.clear()
        self.queue.addTopLevelItems([QTreeWidgetItem([file.name]) for file in self._files])
        self.confirm.setEnabled(bool(self._files))
        self.confirm.setDefault(True)
        count = f"{counted(len(self._files), 'file')} waiting."
        self.message.setText(count if self._files else "Add some files, or drop them here.")

    def _choose_files(self) -> None:
        self.add(choose_files(self, "Add files", self._app.settings.folder))

    def _choose_folder(self) -> None:
        if folder := choose_folder(self, "Add a folder", self._app.settings.folder):
            self.add([folder])

    def _remove_chosen(self) -> None:
        chosen = {index.row() for index in self.queue.selectedIndexes()}
        if chosen and self._task is None:
            self._list(file for index, file in enumerate(self._files) if index not in chosen)

    def accept(self) -> None:
        try:
            recipe = recipe_of(self._version, self.options.settings())
            options = BatchOptions(recipe, self.out.path(), self.overwrite.isChecked())
            self._batch = Batch(self._files, options, subfolders=self._subfolders)
        except WorkbenchError as error:
            self._batch = None  # or its summary would replace the message
            self.message.setText(str(error))
            return
        steps = self._batch.steps(round(self.at_once.value()))
        self._set_task(self._app.tasks.start("Batch", steps, ended=lambda: self._set_task(None)))

    def reject(self) -> None:
        if self._task:
            self._task.cancel()
        else:
            super().reject()

    def _set_task(self, task: Task | None) -> None:
        self._task = task
        self.cancel.setText("Stop" if task else "Close")
        self.cancel.setAutoDefault(False)  # it gets the focus, and would look like a second Start
        set_enabled(task is None, self._adding, self._form, self.confirm)

    def _show_progress(self) -> None:
        if self._batch is None:
            return
        for index, job in enumerate(self._batch.jobs):
            item, state = self.queue.topLevelItem(index), job.state
            text = f"{job.fraction:.0%}" if state == "running" else state
            notes = "\n".join(job.messages[-1:] if state == "failed" else job.messages)
            if item and (item.text(1), item.text(2)) != (text, notes):
                item.setText(1, text)
                item.setForeground(1, theme.colour("error" if state == "failed" else "text"))
                item.setText(2, notes)
                item.setToolTip(2, tooltip(notes))
        self.message.setText(self._task.status() if self._task else self._batch.summary())


def _about(recipe: Recipe) -> str:
    steps = ", then ".join(f"“{title}”" for title in recipe.titles)
    return (
        f"Each file goes through {steps}, with the same settings and samples. What was marked, "
        "drawn or grouped by hand is left out."
    )
