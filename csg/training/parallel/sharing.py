"""How the members of a group divide a corpus, and a machine's cores."""

import platform
from typing import Any

from csg import _kernels
from csg.corpus import Corpus
from csg.corpus.sources import Paths
from csg.training.parallel.group import Group


def own_threads(group: Group, threads: int | None) -> int:
    """By default, the ranks of one machine divide its cores."""
    if group.size == 1:
        return _kernels.count_threads(threads)
    import psutil

    neighbours = group.gather(host := platform.node()).count(host)
    return threads or max(1, min(_kernels.count_threads(), (psutil.cpu_count() or 1) // neighbours))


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
