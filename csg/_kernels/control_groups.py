"""The limits of Linux's control groups, version 2 or 1: the process's own group, and every group above it."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path


def _read(path: Path) -> str:
    try:
        return path.read_text()
    except OSError:
        return ""


def _groups(controller: str, root: Path) -> Iterator[Path]:
    """A container may see its own group as the top, so folders on the way up may be missing."""
    for line in (_read(root / "proc/self/cgroup") or f"0::/\n1:{controller}:/").splitlines():
        _, controllers, place = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            top, own = root / "sys/fs/cgroup" / (controller if controllers else ""), Path(place.lstrip("/"))
            yield from (top / folder for folder in (own, *own.parents))


@cache
def cpu_limit(root: Path = Path("/")) -> int | None:
    """The least quota, in whole cores."""
    limits = []
    for group in _groups("cpu", root):
        fields = "\n".join(_read(group / name) for name in ("cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us")).split()
        if len(fields) == 2 and fields[0].isdigit():
            limits.append(-(-int(fields[0]) // int(fields[1])))
    return min(limits, default=None)


def memory_left(root: Path = Path("/")) -> int | None:
    """The bytes until the nearest limit. Cached files count as free, since the system would drop them."""
    lefts = []
    for group in _groups("memory", root):
        limit = (_read(group / "memory.max") or _read(group / "memory.limit_in_bytes")).strip()
        if limit.isdigit():
            used = int(_read(group / "memory.current") or _read(group / "memory.usage_in_bytes") or 0)
            stat = dict(line.split() for line in _read(group / "memory.stat").splitlines())
            cached = sum(int(stat.get(f"total_{name}", stat.get(name, 0))) for name in ("active_file", "inactive_file"))
            lefts.append(int(limit) - used + cached)
    return min(lefts, default=None)
