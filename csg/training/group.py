"""The processes that train one model. This one is alone; `mpi.Ranks` is the version for many."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from csg._kernels import count_threads
from csg._types import Array, Floats
from csg.corpus import Corpus

T = TypeVar("T")


class Group:
    """Every member must call each method, in the same order."""

    rank = 0
    size = 1

    @property
    def leads(self) -> bool:
        """Whether this member reports and saves."""
        return self.rank == 0

    @contextmanager
    def together(self) -> Iterator[None]:
        """An error on any member inside the block is raised on all of them. The block must not communicate."""
        yield

    def gather(self, value: T) -> list[T]:
        """Each member's value, for all of them."""
        return [value]

    def gather_to_leader(self, value: T) -> list[T]:
        """Each member's value for the leader, and nothing for the rest."""
        return [value]

    def broadcast(self, value: T) -> T:
        """The leader's value."""
        return value

    def broadcast_rows(self, rows: Floats) -> None:
        """Overwrite `rows` with the leader's."""

    def total(self, values: Array) -> Array:
        return values

    def count_threads(self, threads: int | None) -> int:
        return count_threads(threads)

    def share_of(self, source: Any) -> tuple[int, int]:
        """The part of `source` that this member reads."""
        return 0, 1

    def without_copies(self, corpus: Corpus) -> Corpus:
        """This member's part of `corpus` if every member holds the same one."""
        return corpus

    def start_merging(self, rows: Floats, heat: Array) -> None:
        """Take `rows` as the weights that all members now agree on. `heat` says how often each is used."""

    def merge(self, round_number: int | None) -> bool:
        """Merge the rows that are due after this round of an epoch, or for None all. Returns whether all were."""
        return True
