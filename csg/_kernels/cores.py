"""How many cores this process may use."""

import os
from functools import cache
from pathlib import Path

from csg._kernels.machine import OPENMP


def count_threads(threads: int | None = None) -> int:
    """`threads`, or for None and -1 the cores that affinity and container limits leave this process."""
    if threads not in (None, -1):
        return threads
    if not OPENMP:
        return 1
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, container_limit() or cores)


@cache
def container_limit(root: Path = Path("/sys/fs/cgroup")) -> int | None:
    """The control group's CPU quota in cores, under version 2 or version 1."""
    for names in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):
        if all(os.access(root / name, os.R_OK) for name in names):
            quota, period = " ".join((root / name).read_text() for name in names).split()
            return -(-int(quota) // int(period)) if quota.isdigit() else None
    return None
