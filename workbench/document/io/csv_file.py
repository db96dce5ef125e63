"""Writing CSV that spreadsheets and scripts both read as it was meant."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from workbench.core.errors import explained
from workbench.document.io.files import replacing

FORMULA = re.compile(r"'*\s*[-=+@＝＋－＠]|'*[\t\r]")


def write_rows(path: Path, heading: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    """Text that a spreadsheet would run as a formula gets an apostrophe, which keeps it text."""
    text = io.StringIO()
    csv.writer(text).writerows(
        [f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) else cell for cell in row]
        for row in (heading, *rows)
    )
    # Excel needs a byte order mark to read UTF-8. It can upset scripts, so ASCII goes without.
    encoding = "utf-8" if text.getvalue().isascii() else "utf-8-sig"
    with explained(f"Cannot write {path}"), replacing(path) as file:
        file.write(text.getvalue().encode(encoding, "backslashreplace"))
