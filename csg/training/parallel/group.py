"""How the processes that train one model talk. This one is alone; `mpi.Ranks` is the version for many."""

from collections.abc import Iterator
from contextlib import contextmanager

from csg._types import Array, Floats

MESSAGE_FLOATS = 2**18  # for each rank: small enough to stay in cache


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

    def gather[T](self, value: T) -> list[T]:
        """Each member's value, for all of them."""
        return [value]

    def gather_to_leader[T](self, value: T) -> list[T]:
        """Each member's value for the leader, and nothing for the rest."""
        return [value]

    def broadcast[T](self, value: T) -> T:
        """The leader's value."""
        return value

    def broadcast_rows(self, rows: Floats) -> None:
        """Overwrite `rows` with the leader's."""

    def total(self, values: Array) -> Array:
        return values

    def exchange(self, arrays: list[Array], sending: Array | None) -> list[Array]:
        """Send the rows of arrays of one length: `sending` of them to each member in turn, or for None all to all."""
        return arrays
