"""The one exception type whose message is meant for users."""

import logging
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


def failure_text(error: BaseException) -> str:
    """Plain words for any exception. The traceback of one that nobody foresaw goes to the log."""
    if isinstance(error, WorkbenchError):
        return str(error)
    if isinstance(error, MemoryError):
        return "There is not enough memory for this. Close other programs, or use a selection."
    logging.getLogger("workbench").error("Unexpected error", exc_info=error)
    return f"Something went wrong ({type(error).__name__}: {error}). Your work is unchanged."
