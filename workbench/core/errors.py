"""The one exception type whose message is meant for users."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager


class WorkbenchError(Exception):
    """An error for users, shown without a traceback. Its message names the cause and the remedy."""


@contextmanager
def explained(failure: str) -> Iterator[None]:
    """Turn an OSError (a full disk, a read-only folder) into a `WorkbenchError`.

    The message is `failure`, followed by the system's reason.
    """
    try:
        yield
    except OSError as error:
        raise WorkbenchError(f"{failure}: {error.strerror or error}.") from error


def failure_text(error: BaseException) -> str:
    """A message for users about any exception. Unexpected ones are logged with their traceback."""
    if isinstance(error, WorkbenchError):
        return str(error)
    if isinstance(error, MemoryError):
        return "There is not enough memory for this. Close other programs, or use a selection."
    logging.getLogger("workbench").error("Unexpected error", exc_info=error)
    return f"Something went wrong ({type(error).__name__}: {error}). Your work is unchanged."
