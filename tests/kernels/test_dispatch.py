import os
import subprocess
import sys

import pytest

from csg import _kernels


def import_with(isa):
    code = "import csg._kernels as k; print(k.simd.logistic.__name__)"
    return subprocess.run(
        [sys.executable, "-c", code], env=os.environ | {"CSG_ISA": isa}, capture_output=True, text=True
    )


@pytest.mark.parametrize("isa", _kernels.machine.instruction_sets())
def test_the_variable_chooses_the_build(isa):
    assert import_with(isa).stdout.strip() == f"csg._kernels.{isa}.logistic"


def test_an_unknown_set_is_an_error():
    assert "CSG_ISA=sse9 does not run here" in import_with("sse9").stderr


def test_the_peak_loop_does_its_work(simd):
    flops, result = simd.peak.multiply_adds(100, 1)
    assert result == flops / 100  # each lane of each chain settles at 2
