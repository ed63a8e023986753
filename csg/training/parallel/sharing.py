"""How the members of a group divide a corpus, and a machine's cores."""

import os
import platform
from typing import Any

from csg import _kernels
from csg.corpus import Corpus
from csg.corpus.sources import Paths
from csg.training.parallel.group import Group


def own_threads(group: Group, threads: int | None) -> int:
    """By default, ranks divide the cores that they have in common. One that is bound to its own keeps them all."""
    if group.size == 1:
        return _kernels.count_threads(threads)
    host, cores = platform.node(), os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else {0}
    sharers = sum(other == host and bool(theirs & cores) for other, theirs in group.gather((host, cores)))
    return threads or max(1, min(_kernels.count_threads(), _kernels.machine.count_cores() // sharers))


def own_share(group: Group, source: Any) -> tuple[int, int]:
    """This member's part. Files are divided when all ranks name the same ones; the leader reads stdin."""
    if group.size == 1:
        return 0, 1
    names = source if isinstance(source, str | Paths) else None
    return (group.rank, group.size) if group.gather(names).count(names) == group.size and names else (0, 1)


def without_copies(group: Group, corpus: Corpus) -> Corpus:
    """This member's part of `corpus` if every member holds the same one."""
    if group.size == 1:
        return corpus
    # Equal shares of one file are not copies.
    same = len(set(group.gather(corpus.fingerprint if corpus.share == (0, 1) else corpus.share))) == 1
    return corpus.part(group.rank, group.size) if same else corpus
