"""Training on many threads and ranks: how they talk, how they divide the work, and how their weights are merged."""

from typing import TYPE_CHECKING

from csg.training.parallel.group import Group

if TYPE_CHECKING:
    from mpi4py import MPI


def group_of(comm: "MPI.Intracomm | None") -> Group:
    if comm is None or comm.size == 1:
        return Group()
    from csg.training.parallel.mpi import Ranks

    return Ranks(comm)
