"""What commands print. Results go to standard output, and all else to standard error."""

import sys
from collections.abc import Generator, Iterable
from contextlib import closing
from typing import TYPE_CHECKING, TextIO, TypeVar

from workbench.core.jit import compiling
from workbench.core.steps import finish, relay

if TYPE_CHECKING:
    from workbench.methods.method import Progress

T = TypeVar("T")


def report_result(result: object) -> None:
    _say(str(result), sys.stdout)


def report_error(error: object) -> None:
    _say(f"workbench: {error}", sys.stderr)


def report_notices(notices: Iterable[str]) -> None:
    for notice in notices:
        _say(f"note: {notice}", sys.stderr)


def _say(text: str, stream: TextIO) -> None:
    from tqdm import tqdm

    tqdm.write(text, stream)  # above any progress bar


def with_progress(title: str, steps: "Generator[float | Progress, None, T]") -> T:
    """Run a job to its end, under a progress bar if there is a terminal to show one."""
    from tqdm import tqdm

    from workbench.methods.method import Progress

    layout = "{desc} {percentage:3.0f}%|{bar}| {remaining} left"
    with tqdm(desc=title, total=1, bar_format=layout, miniters=0, leave=False, disable=None) as bar:

        def show(step: "float | Progress") -> None:
            bar.desc = compiling.NOTICE if compiling.under_way else title
            bar.update(min(step.fraction if isinstance(step, Progress) else step, 1) - bar.n)

        with closing(relay(steps, show)) as shown:
            return finish(shown)
