"""A message to the user. `AppState.notify` sends one, and a `NoticeBar` shows it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from workbench.gui.app.workspaces import Workspace

NoticeLevel = Literal["done", "info", "warning", "error"]
Offer = tuple[str, Callable[[], object]]  # a button's text, and what it does


@dataclass(frozen=True)
class Notice:
    text: str
    level: NoticeLevel  # an error stays until it is dismissed; the others time out
    offer: Offer | None = None
    workspace: Workspace | None = None  # where it is shown; None is the current one
