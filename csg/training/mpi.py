"""Training over MPI. Each rank holds the whole model, and trains it on its share of the corpus."""

import os
import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import numpy as np
from mpi4py import MPI
from mpi4py.util import pkl5

from csg import _kernels
from csg._types import Array, Floats
from csg.corpus import Corpus
from csg.corpus.sources import named_paths
from csg.objectives.weights import require_memory
from csg.training.group import Group

T = TypeVar("T")

HOT_ROWS = 2048  # for each rank up to eight, merged after every round: more replicas drift apart sooner
TIER_GROWTH = 4  # each later tier has this many times the rows, and is merged this many times less often
LONGEST_PERIOD = 16
MESSAGE_FLOATS = 2**18  # for each rank: small enough to stay in cache


class Ranks(Group):
    """Row r belongs to rank r % size, which gathers its changed versions, merges them and sends it back to all."""

    bytes_sent = 0
    """Of rows that this process has sent in merges."""

    def __init__(self, comm: MPI.Intracomm) -> None:
        self._comm = comm
        self._objects = pkl5.Intracomm(comm)  # for Python objects, which may pass 2 GB
        self.rank, self.size = comm.rank, comm.size

    @contextmanager
    def together(self) -> Iterator[None]:
        failure = None
        try:
            yield
        except BaseException as error:
            failure = error
        if not self.total(np.array([failure is not None], np.int64))[0]:
            return
        failures = self.gather(None if failure is None else _portable(failure))
        if failure is not None:
            raise failure
        raise next(error for error in failures if error is not None)

    def gather(self, value: T) -> list[T]:
        return self._objects.allgather(value)

    def gather_to_leader(self, value: T) -> list[T]:
        return self._objects.gather(value) or []

    def broadcast(self, value: T) -> T:
        shared: T = self._objects.bcast(value)
        return shared

    def broadcast_rows(self, rows: Floats) -> None:
        for piece in np.array_split(rows, rows.size // (MESSAGE_FLOATS * self.size) + 1):
            _wait(self._comm.Ibcast(piece))

    def total(self, values: Array) -> Array:
        result = np.empty_like(values)
        _wait(self._comm.Iallreduce(values, result))
        return result

    def count_threads(self, threads: int | None) -> int:
        """By default, the ranks of one machine divide its cores."""
        import psutil

        neighbours = self.gather(host := MPI.Get_processor_name()).count(host)
        return threads or max(1, min(_kernels.count_threads(), (psutil.cpu_count() or 1) // neighbours))

    def share_of(self, source: Any) -> tuple[int, int]:
        """Files are divided when all ranks name the same ones, and standard input goes to the leader."""
        names = source if isinstance(source, str) else named_paths(source)
        return (self.rank, self.size) if self.gather(names).count(names) == self.size and names else (0, 1)

    def without_copies(self, corpus: Corpus) -> Corpus:
        # Equal shares of one file are not copies.
        same = len(set(self.gather(corpus.fingerprint if corpus.share == (0, 1) else corpus.share))) == 1
        return corpus.part(self.rank, self.size) if same else corpus

    def start_merging(self, rows: Floats, heat: Array) -> None:
        with self.together():
            require_memory(rows.nbytes, "the weights as last merged", "run fewer ranks on each machine")
            self._rows, self._agreed = rows, rows.copy()
        self._tiers: list[tuple[int, Array]] = []
        order = np.argsort(-heat, kind="stable").astype(np.int32)
        first, period, slack = 0, 1, 2 if self.size == 2 else 1  # two replicas drift apart slowly
        while first < len(order):
            stop = HOT_ROWS * min(self.size, 8) * period if period < LONGEST_PERIOD else len(order)
            # Rows that are all equally hot, as the softmax's outputs are, stay in one tier.
            stop = max(stop, int(np.count_nonzero(np.isinf(heat))))
            tier = np.sort(order[first:stop])
            for piece in np.array_split(tier, len(tier) * rows.shape[1] // (MESSAGE_FLOATS * self.size) + 1):
                self._tiers.append((period * slack, piece[np.argsort(piece % self.size, kind="stable")]))
            first, period = stop, period * TIER_GROWTH

    def merge(self, round_number: int | None) -> bool:
        due = [rows for period, rows in self._tiers if round_number is None or round_number % period == 0]
        for rows in due:
            self._merge_rows(rows)
        return len(due) == len(self._tiers)

    def _merge_rows(self, due: Array) -> None:
        kernels = _kernels.simd.merge
        changed = kernels.changed_rows(self._rows, self._agreed, due)
        sending = np.bincount(changed % self.size, minlength=self.size)
        receiving = np.empty_like(sending)
        _wait(self._comm.Ialltoall(sending, receiving))
        rows, versions = self._swap(changed, self._rows.take(changed, 0), sending, receiving)
        merged = kernels.merge_versions(self._agreed, rows, versions)
        _wait(self._comm.Iallgather(np.array([len(merged)], receiving.dtype), receiving))
        rows, versions = self._swap(merged, self._agreed.take(merged, 0), None, receiving)
        self._agreed[rows] = self._rows[rows] = versions
        n_sent = len(changed) - sending[self.rank] + len(merged) * (self.size - 1)
        Ranks.bytes_sent += int(n_sent) * 4 * (1 + versions.shape[1])

    def _swap(self, rows: Array, values: Floats, sending: Array | None, receiving: Array) -> tuple[Array, Floats]:
        """Send row numbers and their values: `sending` of them to each rank in turn, or for None all to all."""
        stride = values.shape[1]
        received = np.empty(receiving.sum(), np.int32), np.empty((receiving.sum(), stride), np.float32)
        for mine, theirs, width in zip((rows, values), received, (1, stride), strict=True):
            into = (theirs, (receiving * width).tolist())
            if sending is None:
                _wait(self._comm.Iallgatherv(mine, into))
            else:
                _wait(self._comm.Ialltoallv((mine, (sending * width).tolist()), into))
        return received


def _wait(request: MPI.Request) -> None:
    """MPI's own wait spins, which starves other ranks and threads that share the core."""
    while not request.Test():
        os.sched_yield()


def _portable(error: BaseException) -> BaseException:
    """The error, or if it cannot travel to another rank, one with its message."""
    try:
        copy: BaseException = pickle.loads(pickle.dumps(error))
    except Exception:
        return RuntimeError(f"{type(error).__name__}: {error}")
    return copy
