"""What the repairs share.

A mark or box of Removed says "repair here", and a mark of Restored "leave this as it is".
"""

from collections.abc import Iterable

from workbench.methods.hints import Hint, Mark, hints_of

RESTORED, REMOVED = 0, 1  # as components and as sources
SOURCES = ("Restored", "Removed")


def marks_to_repair(hints: Iterable[Hint], repair: bool = True) -> list[Mark]:
    """The marks that say "repair here" or, if not `repair`, those that say "leave this"."""
    return [m for m in hints_of(hints, Mark) if ((m.source == REMOVED) != m.silent) == repair]
