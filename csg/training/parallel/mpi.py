"""A group of MPI ranks."""

import math
import os
import pickle
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

import numpy as np
from mpi4py import MPI
from mpi4py.util import pkl5

from csg._types import Array, Floats
from csg.training.parallel.group import MESSAGE_FLOATS, Group


class Ranks(Group):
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

    def gather[T](self, value: T) -> list[T]:
        return self._objects.allgather(value)

    def gather_to_leader[T](self, value: T) -> list[T]:
        return self._objects.gather(value) or []

    def broadcast[T](self, value: T) -> T:
        shared: T = self._objects.bcast(value)
        return shared

    def broadcast_rows(self, rows: Floats) -> None:
        for piece in np.array_split(rows, rows.size // (MESSAGE_FLOATS * self.size) + 1):
            _wait(self._comm.Ibcast(piece))

    def total(self, values: Array) -> Array:
        result = np.empty_like(values)
        _wait(self._comm.Iallreduce(values, result))
        return result

    def exchange(self, arrays: list[Array], sending: Array | None) -> list[Array]:
        receiving = np.empty(self.size, np.int64)
        if sending is None:
            _wait(self._comm.Iallgather(np.array([len(arrays[0])], np.int64), receiving))
        else:
            _wait(self._comm.Ialltoall(sending.astype(np.int64), receiving))
        received = [np.empty((receiving.sum(), *array.shape[1:]), array.dtype) for array in arrays]
        for mine, theirs in zip(arrays, received, strict=True):
            width = math.prod(mine.shape[1:])
            into = (theirs, (receiving * width).tolist())
            if sending is None:
                _wait(self._comm.Iallgatherv(mine, into))
            else:
                _wait(self._comm.Ialltoallv((mine, (sending * width).tolist()), into))
        return received


_give_way: Callable[[], None] = getattr(os, "sched_yield", partial(time.sleep, 0))  # Windows has only the second


def _wait(request: MPI.Request) -> None:
    """MPI's own wait spins, which starves other ranks and threads that share the core."""
    while not request.Test():
        _give_way()


def _portable(error: BaseException) -> BaseException:
    """The error, or if it cannot travel to another rank, one with its message."""
    try:
        copy: BaseException = pickle.loads(pickle.dumps(error))
    except Exception:
        return RuntimeError(f"{type(error).__name__}: {error}")
    return copy
