"""Training on many threads and ranks: how they talk, how they divide the work, and how their weights are merged."""

import os
from typing import TYPE_CHECKING

from csg.training.parallel.group import Group

if TYPE_CHECKING:
    from mpi4py import MPI

# Where launchers say how many tasks they started. A launcher's own word comes before that of the job around it.
_TASK_COUNTS = ("OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS", "SLURM_NTASKS")


def launched_world() -> "MPI.Intracomm":
    """All the ranks that the launcher started."""
    try:
        from mpi4py import MPI
    except (ImportError, RuntimeError) as error:
        raise ImportError("--distributed needs an MPI library, and csg installed with its [mpi] extra") from error
    name = next((name for name in _TASK_COUNTS if name in os.environ), None)
    if MPI.COMM_WORLD.size == 1 and name and os.environ[name] != "1":
        raise ValueError(
            f"{name} is {os.environ[name]}, but MPI sees this task alone, so each would train and save its own model; "
            "use the launcher of the MPI library that mpi4py loads, or under Slurm, srun with the right --mpi= "
            "(see srun --mpi=list)"
        )
    return MPI.COMM_WORLD


def group_of(comm: "MPI.Intracomm | None") -> Group:
    if comm is None or comm.size == 1:
        return Group()
    from csg.training.parallel.mpi import Ranks

    return Ranks(comm)
