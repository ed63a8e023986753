"""The ways to train. A new objective needs its step in `csg.engine`, a `Solver` here, and a line in `solver_for`."""

from csg.options import Options
from csg.training.solvers.base import Solver
from csg.training.solvers.counts import CountsSolver
from csg.training.solvers.logistic_sgd import LogisticSGD
from csg.training.solvers.softmax_sgd import SoftmaxSGD


def solver_for(options: Options) -> type[Solver]:
    if options.solver == "counts":
        return CountsSolver
    return SoftmaxSGD if options.uses("softmax") else LogisticSGD
