"""The one exception type whose message is meant for users."""

from collections.abc import Iterator
from contextlib import contextmanager


class WorkbenchError(Exception):
    """Names the file or value, the cause and what to do. Shown without a traceback."""


@contextmanager
def explained(failure: str) -> Iterator[None]:
    """Turn what the system refuses (a full disk, a read-only folder) into a plain message."""
    try:
        yield
    except OSError as error:
        raise WorkbenchError(f"{failure}: {error.strerror or error}.") from error
