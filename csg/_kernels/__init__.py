"""The compiled kernels. `simd` is the fastest build that this CPU runs, unless CSG_ISA names another."""

import importlib
import os
import pkgutil
from types import ModuleType
from typing import TYPE_CHECKING

from csg._kernels.cores import count_threads, machine

__all__ = ["ISA", "count_threads", "load", "machine", "simd"]


def load(isa: str) -> ModuleType:
    """The SIMD kernels for one instruction set."""
    if isa not in machine.instruction_sets():
        raise ImportError(f"CSG_ISA={isa} does not run here; choose from {', '.join(machine.instruction_sets())}")
    package = importlib.import_module(f"csg._kernels.{isa}")
    for module in pkgutil.iter_modules(package.__path__):
        importlib.import_module(f"{package.__name__}.{module.name}")
    return package


ISA = os.environ.get("CSG_ISA") or machine.instruction_sets()[-1]
if TYPE_CHECKING:
    from csg._kernels import baseline

    simd = baseline
else:
    simd = load(ISA)
