"""Refusing at once a job that the memory will not hold."""

from workbench.core.errors import WorkbenchError


def require_memory(size: float, advice: str) -> None:
    """`size` is in bytes, and `advice` says how to make the job smaller."""
    import psutil  # listing the methods need not wait for it

    free = psutil.virtual_memory().available
    if size > free:
        raise WorkbenchError(
            f"This needs about {size / 1e9:.1f} GB of memory, and {free / 1e9:.1f} GB are free. "
            f"{advice}"
        )
