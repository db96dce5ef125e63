"""The dialog that starts an evaluation: the items, the methods and where to write."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QPlainTextEdit, QWidget

from workbench.document.batch.method_options import flags_of
from workbench.document.outside.commands import joined
from workbench.document.session.format import SUFFIX
from workbench.gui.widgets.buttons import button
from workbench.gui.widgets.dialog import Dialog
from workbench.gui.widgets.files import choose_file
from workbench.gui.widgets.folder_field import FolderField
from workbench.gui.widgets.form import Form
from workbench.gui.widgets.inputs import Choice, checkbox
from workbench.gui.widgets.layout import ScrollArea, column, discard, form_layout, grow, row
from workbench.gui.widgets.text import label, tooltip
from workbench.methods.method import Method, Takes

_STOI = {
    None: "For sources with names such as speech or clean",
    True: "For every source but noise",
    False: "For none",
}


@dataclass(frozen=True)
class EvaluationRequest:
    folder: Path
    methods: tuple[str, ...]  # as `workbench evaluate` takes them
    out: Path
    stoi: bool | None = None
    overwrite: bool = False


class EvaluateDialog(Dialog):
    """`last` fills it in. The form only writes lines, which can also be typed."""

    def __init__(
        self,
        parent: QWidget,
        base: Path,
        methods: Sequence[Method[Any]],
        last: EvaluationRequest | None,
        start: Callable[[EvaluationRequest], object],
    ) -> None:
        super().__init__(parent, "Evaluate", "Start")
        self._base = base
        needs_files = {Takes.STEMS, Takes.REFERENCES}
        self._methods = {each.name: each for each in methods if not needs_files & each.takes}
        help = (
            "A folder for each item, with a file for each true source. MUSDB18 works as it comes."
        )
        self.folder = FolderField(base, base, help, "A folder of items")
        self.folder.setText(str(last.folder) if last else "")
        self.folder.setPlaceholderText("FOLDER, with ITEM/SOURCE.wav in it")
        help = "For the stems, the scores and the tables. What is there already is not run again."
        self.out = FolderField(base, base, help)
        self.out.setText(str(last.out) if last else "")
        titles = {name: f"{each.job} ({each.algorithm})" for name, each in self._methods.items()}
        self.method = Choice(titles, "A method to add to the list.", min_characters=20)
        self._forms, self.form = column(), Form(methods[0].parameters)
        self.add = button("Add", "Add it to the list, with these settings.", self._add, "plus")
        help = "A saved session, whose steps are replayed on each item."
        self.add_recipe = button("Add a recipe…", help, self._add_recipe)
        self.lines = QPlainTextEdit("\n".join(last.methods if last else ()), tabChangesFocus=True)
        self.lines.setPlaceholderText("song\nnmf --sources 4")
        self.lines.setAccessibleName("To evaluate")
        self.lines.setToolTip(tooltip("A method to a line, with its flags of workbench run."))
        self.stoi = Choice(_STOI, "Short-time objective intelligibility, for speech.")
        self.stoi.set_value(last and last.stoi)
        self.overwrite = checkbox("Run all again", "Reuse no earlier result.")
        settings = ScrollArea(column(self._forms, None))
        adding = column(
            label("Methods", "heading"), self.method, settings, row(self.add_recipe, None, self.add)
        )
        listed = column(label("To evaluate", "heading"), self.lines)
        self.fill(
            form_layout({"Items": self.folder.with_button(), "Write to": self.out.with_button()}),
            grow(row(grow(adding), grow(listed), spacing=16)),
            row(label("STOI"), self.stoi, None, self.overwrite),
        )
        self.resize(720, 460)
        self.method.chosen.connect(self._choose_method)
        for field in (self.folder, self.lines):
            field.textChanged.connect(self._refresh)
        self.accepted.connect(lambda: start(self.request()))
        self._choose_method()
        self._refresh()

    def request(self) -> EvaluationRequest:
        out = self.out.path() if self.out.text().strip() else self._usual_out()
        lines = filter(None, map(str.strip, self.lines.toPlainText().splitlines()))
        stoi, overwrite = self.stoi.value(), self.overwrite.isChecked()
        return EvaluationRequest(self.folder.path(), tuple(lines), out, stoi, overwrite)

    def _usual_out(self) -> Path:
        folder = self.folder.path()
        return folder.parent / f"{folder.name} evaluation"

    def _choose_method(self) -> None:
        discard(self.form)
        self.form = Form(self._methods[self.method.value()].parameters)
        self._forms.addWidget(self.form)

    def _add(self) -> None:
        self.lines.appendPlainText(joined([self.method.value(), *flags_of(self.form.parameters())]))

    def _add_recipe(self) -> None:
        if path := choose_file(self, "Add a recipe", self._base, f"Sessions (*{SUFFIX})"):
            self.lines.appendPlainText(str(path))

    def _refresh(self) -> None:
        has_folder = bool(self.folder.text().strip())
        self.out.setPlaceholderText(str(self._usual_out()) if has_folder else "")
        self.confirm.setEnabled(has_folder and bool(self.request().methods))
