"""Checks that a window can be opened. Qt would abort the process without a useful message."""

import ctypes
import os
import sys
from importlib.util import find_spec
from pathlib import Path

from workbench.core.errors import WorkbenchError

_WITHOUT_A_WINDOW = "The command line works without one: see workbench --help."


def require_display() -> None:
    if sys.platform != "linux":
        return
    platform = os.environ.get("QT_QPA_PLATFORM", "")
    _require_library("lib/libQt6Gui.so.6")
    if platform not in ("", "xcb") or (not platform and os.environ.get("WAYLAND_DISPLAY")):
        return
    if not os.environ.get("DISPLAY"):
        raise WorkbenchError(f"There is no display to open a window on. {_WITHOUT_A_WINDOW}")
    _require_library("plugins/platforms/libqxcb.so")
    xcb = ctypes.CDLL("libxcb.so.1")
    xcb.xcb_connect.restype = ctypes.c_void_p
    connection = ctypes.c_void_p(xcb.xcb_connect(None, None))
    refused = xcb.xcb_connection_has_error(connection)
    xcb.xcb_disconnect(connection)
    if refused:
        raise WorkbenchError(
            f"The display {os.environ['DISPLAY']} does not answer. {_WITHOUT_A_WINDOW}"
        )


def _require_library(name: str) -> None:
    package = find_spec("PySide6")
    assert package
    assert package.origin
    path = Path(package.origin).parent / "Qt" / name
    try:
        if path.exists():  # a distribution's own Qt is elsewhere, and comes with its libraries
            ctypes.CDLL(str(path))
    except OSError as error:
        raise WorkbenchError(
            f"The window needs a system library that is missing ({error}). On Debian or Ubuntu, "
            "./start installs them all."
        ) from error
