"""What the repairs share.

A mark or box of Removed says "repair here", and a mark of Restored "leave this as it is".
"""

RESTORED, REMOVED = 0, 1  # as components and as sources
SOURCES = ("Restored", "Removed")
