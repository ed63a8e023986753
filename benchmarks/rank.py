"""One MPI rank of a timed run. The leader prints the seconds, and the bytes that all ranks sent per token."""

import sys

from mpi4py import MPI

import csg
from benchmarks.harness import timed
from benchmarks.trainers import like_peers
from csg.training.parallel.rank_merge import RankMerge

if __name__ == "__main__":
    corpus, seed, output = sys.argv[1:]
    comm = MPI.COMM_WORLD
    comm.Barrier()
    seconds, model = timed(
        lambda: csg.train(corpus, comm=comm, threads=1, seed=int(seed), progress=False, **like_peers({}))
    )
    sent = comm.allreduce(RankMerge.bytes_sent)
    if comm.rank == 0:
        model.save(output)
        print(seconds, sent / sum(record.tokens for record in model.history))
