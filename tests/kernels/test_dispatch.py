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


@pytest.mark.parametrize(
    ("files", "limit"),
    [
        ({}, None),
        ({"cpu.max": "max 100000\n"}, None),
        ({"cpu.max": "250000 100000\n"}, 3),
        ({"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, None),
        ({"cpu/cpu.cfs_quota_us": "50000\n", "cpu/cpu.cfs_period_us": "100000\n"}, 1),
    ],
)
def test_container_limits(tmp_path, files, limit):
    (tmp_path / "cpu").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert _kernels.cores.container_limit(tmp_path) == limit
