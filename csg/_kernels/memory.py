"""The memory that this process may still take."""

from csg._kernels.control_groups import memory_left


def require_memory(n_bytes: int, what: str, remedy: str) -> None:
    """Refuse before allocating what the machine cannot hold."""
    if n_bytes < 2**27:  # asking would take longer than a job this small
        return
    import psutil

    free = min(left for left in (psutil.virtual_memory().available, memory_left()) if left is not None)
    if n_bytes > free:
        raise MemoryError(f"{what} need {n_bytes / 1e9:,.1f} GB, and {free / 1e9:,.1f} GB are free; {remedy}")
