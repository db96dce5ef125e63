"""Names and limits of the test file and the results file, and checks on the JSON read from them."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, TypeVar

from workbench.core.errors import WorkbenchError, explained
from workbench.document.io.files import check_format
from workbench.document.session.unpacking import DAMAGE

T = TypeVar("T")

TEST_SUFFIX, RESULTS_SUFFIX = ".listening", ".ratings"
PAGE_SUFFIXES = ".html", ".htm"
TEST_FORMAT, RESULTS_FORMAT = "separation-workbench test", "separation-workbench ratings"
VERSION = 2
MANIFEST = "listening-test.json"  # the first entry, so the file's first bytes identify a test
EVALUATION_FILE = "evaluation.json"
EVALUATION_FORMAT, EVALUATION_VERSION = "separation-workbench evaluation", 1
REFERENCE, LOW_ANCHOR, MID_ANCHOR, MIXTURE = "reference", "anchor35", "anchor70", "mixture"
CONTROLS = REFERENCE, LOW_ANCHOR, MID_ANCHOR, MIXTURE  # conditions that are not methods
SIGNIFICANT = 0.05
MOST_ITEMS, MOST_STIMULI, LONGEST_SECONDS = 200, 16, 12
DEFAULT_TRIALS, FEWEST_TRIALS, MOST_TRIALS = 16, 5, 100  # of ABX
SHORTEST_LOOP_SECONDS = 0.5  # ITU-R BS.1534-3 §5.3
_LARGEST_JSON = 8 << 20  # enough for the longest test with the longest comments


def is_page(path: Path) -> bool:
    return path.suffix.lower() in PAGE_SUFFIXES


@contextmanager
def reading(path: Path, kind: str) -> Iterator[None]:
    """Turn any error from parsing a damaged file into a message that names the file."""
    try:
        with explained(f"Cannot open {path}"):
            yield
    except DAMAGE as error:
        detail = f"{error} is missing" if isinstance(error, KeyError) else error
        raise WorkbenchError(f"{path.name} is damaged or is not {kind} ({detail}).") from error


def json_text(file: IO[bytes]) -> str:
    data = file.read(_LARGEST_JSON + 1)
    if len(data) > _LARGEST_JSON:
        raise ValueError(f"it holds over {_LARGEST_JSON >> 20} MB of text")
    return data.decode(json.detect_encoding(data))


def read_json(text: str, path: Path, wanted_format: str) -> Any:
    content = json.loads(text)
    check_format(content, path, wanted_format, VERSION)
    return _from_version_1(content) if content["version"] < 2 else content


def _from_version_1(content: dict[str, Any]) -> dict[str, Any]:
    """Version 1 knew only the rating of quality, with no instructions, consent or questions."""
    common = {"attribute": "quality", "consent": ""}
    if content["format"] == TEST_FORMAT:
        scale = ["Bad", "Poor", "Fair", "Good", "Excellent"]
        briefing = common | {"instructions": "", "questions": [], "scale": scale}
        return content | {"briefing": briefing, "trials": 0}
    sheets = [sheet | {"trials": []} for sheet in content["sheets"]]
    return content | common | {"answers": [], "resampled_to": 0, "sheets": sheets}


def stamped(own_format: str, content: dict[str, Any]) -> dict[str, Any]:
    return {"format": own_format, "version": VERSION, **content}


def json_bytes(own_format: str, content: dict[str, Any]) -> bytes:
    return json.dumps(stamped(own_format, content), indent=1).encode()


def require_type(value: object, kind: type[T]) -> T:
    if not isinstance(value, kind):
        raise ValueError(f"{value!r:.40} stands where {kind.__name__} should")
    return value


def require_list(value: object, what: str, fewest: int, most: int) -> list[Any]:
    if not fewest <= len(values := require_type(value, list)) <= most:
        raise ValueError(f"it lists {len(values)} {what}, not {fewest} to {most}")
    return values


def require_int(value: object, low: float, high: float) -> int:
    if not low <= (number := require_type(value, int)) <= high:
        raise ValueError(f"{value!r:.40} is not between {low} and {high}")
    return number


def is_evaluation(folder: Path) -> bool:
    """A data set may have a file of that name too, so its first bytes must name the format."""
    try:
        with (folder / EVALUATION_FILE).open("rb") as file:
            return EVALUATION_FORMAT.encode() in file.read(200)
    except OSError:
        return False
