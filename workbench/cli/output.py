"""What commands print. Results go to standard output, and all else to standard error."""

import sys
from collections.abc import Generator, Iterable
from contextlib import closing
from typing import TypeVar

from workbench.core.steps import finish, relay
from workbench.methods.method import Progress

T = TypeVar("T")


def report_error(error: object) -> None:
    print(f"workbench: {error}", file=sys.stderr)


def report_notices(notices: Iterable[str]) -> None:
    for notice in notices:
        print(f"note: {notice}", file=sys.stderr)


def with_progress(title: str, steps: Generator[float | Progress, None, T]) -> T:
    """Run a job to its end, under a progress bar if there is a terminal to show one."""
    from tqdm import tqdm

    layout = "{desc} {percentage:3.0f}%|{bar}| {remaining} left"
    with tqdm(desc=title, total=1, bar_format=layout, leave=False, disable=None) as bar:

        def show(step: float | Progress) -> None:
            bar.update(min(step.fraction if isinstance(step, Progress) else step, 1) - bar.n)

        with closing(relay(steps, show)) as shown:
            return finish(shown)
