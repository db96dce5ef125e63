"""File > Export W, H and masks."""

from pathlib import Path

from workbench.core.errors import WorkbenchError
from workbench.document.io.array_export import FORMATS, ArrayExport
from workbench.document.io.files import refuse_recordings
from workbench.document.step_arrays import CONTENTS, StepArrays
from workbench.gui.app.context import WindowContext
from workbench.gui.app.file_actions import ask_where
from workbench.gui.app.state import required
from workbench.gui.widgets.dialog import Dialog, ask
from workbench.gui.widgets.inputs import Choice, checkbox
from workbench.gui.widgets.layout import form_layout
from workbench.gui.widgets.text import counted, label

_HELP = {
    "w": "Each component's spectrum, with the frequencies in Hz.",
    "h": "Each component's gain, with the times in seconds.",
    "masks": "Each source's gain in every cell of the spectrogram, as it sounds. They are large.",
    "costs": "The cost before the first iteration and after each.",
}


def open_arrays_dialog(context: WindowContext) -> None:
    app = context.app
    if not StepArrays(required(app.version), required(app.fitted)).available:
        raise WorkbenchError("This step has no W, H, masks or costs. Select another.")
    ArraysDialog(context).open()


class ArraysDialog(Dialog):
    def __init__(self, context: WindowContext) -> None:
        super().__init__(context.window, "Export W, H and masks", "Export…")
        self._app = context.app
        self._version, self._step = required(self._app.version), required(self._app.fitted)
        self._span = self._app.timeline.selected_frames
        available = StepArrays(self._version, self._step).available
        self.contents = {name: checkbox(CONTENTS[name], _HELP[name], True) for name in available}
        self.format = Choice(FORMATS, "A CSV file holds one table, so each gets its own.")
        self.selected = checkbox("Only the selection", "Of H and the masks.", bool(self._span))
        self.selected.setEnabled(bool(self._span))
        self.remark = label("", "dim", wrap=True)
        self.remark.setMinimumSize(340, 4 * self.fontMetrics().height())
        form = form_layout({"Format": self.format})
        self.fill(
            label(self._step.title), *self.contents.values(), self.selected, form, self.remark
        )
        for box in (*self.contents.values(), self.selected):
            box.toggled.connect(self._refresh)
        self.format.chosen.connect(self._refresh)
        self._refresh()

    def _export(self, path: Path) -> ArrayExport:
        contents = [name for name, box in self.contents.items() if box.isChecked()]
        if not contents:
            raise WorkbenchError("Tick what to write.")
        span = self._span if self.selected.isChecked() else None
        return ArrayExport(StepArrays(self._version, self._step, span), path, contents)

    def _refresh(self) -> None:
        try:
            export = self._export(Path(f"arrays{self.format.value()}"))
        except WorkbenchError as error:
            self.remark.setText(str(error))
            self.confirm.setEnabled(False)
        else:
            size = max(export.size / 1e6, 0.1)
            self.remark.setText(f"{counted(len(export.paths), 'file')}, about {size:,.1f} MB.")
            self.confirm.setEnabled(True)

    def accept(self) -> None:
        app, suffix = self._app, self.format.value()
        name = f"{self._version.recording.title} {self._step.method.name}{suffix}"
        if not (path := ask_where(app, self, self.windowTitle(), name, suffix[1:].upper())):
            return
        export = self._export(path)
        # The file dialog has asked about the path itself, but not about a CSV's other tables.
        old = [each.name for each in export.paths if each != path and each.exists()]
        if old and not ask(self, f"Replace {', '.join(old)}?", "They exist.", yes="Replace"):
            return

        def start() -> None:
            refuse_recordings(export.paths, app.state.all_recordings())
            names = ", ".join(each.name for each in export.paths)
            title = f"Writing {path.name}"
            app.tasks.start(title, export.steps(), lambda _: app.notify(f"Saved {names}.", "done"))

        app.attempt(start)
        super().accept()
