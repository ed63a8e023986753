"""Starting OpenMP, and how many threads this process may use."""

import importlib
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from csg._kernels.control_groups import cpu_limit

__all__ = ["count_threads", "machine"]

# A thread that waits spins this many times, for about 50 microseconds, and then sleeps. OpenMP's default is hundreds
# of times as long, during which it holds a core that the thread it waits for may need.
_WAITING = {"GOMP_SPINCOUNT": "2000", "KMP_BLOCKTIME": "0"}

if sys.platform == "darwin":
    # Each wheel brings its own libomp, as PyTorch's does, and the second to start would otherwise end the process.
    os.environ.setdefault("KMP_DUPLICATE_LIB_OK", "True")

if TYPE_CHECKING:
    import csg._kernels.machine as machine
else:
    # The library reads these as it loads. They are then taken away again, so that child processes do not inherit them.
    _ours = {} if os.environ.keys() & {"OMP_WAIT_POLICY", *_WAITING} else _WAITING
    os.environ.update(_ours)
    try:
        machine = importlib.import_module("csg._kernels.machine")
        machine.thread_limit()
    except ModuleNotFoundError:
        raise ImportError(
            f"csg's kernels are not built in {Path(__file__).parents[2]}. Python looks in the current folder first, so "
            "inside a clone it finds this source in place of any installed csg. Start Python in another folder, or "
            "build here with: pip install -e ."
        ) from None
    finally:
        for _name in _ours:
            del os.environ[_name]

_has_lost_threads = _would_lose_threads = False


def count_threads(threads: int | None = None) -> int:
    """`threads`, or for None and -1 as many as affinity, OpenMP's limit and the control group leave this process."""
    if _has_lost_threads:
        return 1
    if threads not in (None, -1):
        return threads
    cores = min(machine.count_cores(), machine.thread_limit())
    return min(cores, cpu_limit() or cores)


def _before_fork() -> None:
    global _would_lose_threads
    _would_lose_threads = not machine.stop_threads()


def _in_child() -> None:
    """An OpenMP too old to stop its threads believes that the child has them, so the child must ask for none."""
    global _has_lost_threads
    _has_lost_threads = _would_lose_threads


if sys.platform != "win32":
    os.register_at_fork(before=_before_fork, after_in_child=_in_child)
