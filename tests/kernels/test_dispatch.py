import os
import subprocess
import sys

import pytest
from support import posix_only
from threadpoolctl import threadpool_limits

from csg import _kernels
from csg._kernels import control_groups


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


def run(code, **variables):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("OMP_")} | variables
    return subprocess.check_output([sys.executable, "-c", code], env=environment, text=True, timeout=120).strip()


@pytest.mark.skipif(not _kernels.machine.OPENMP, reason="needs OpenMP")
def test_openmps_limits_count_and_its_binding_does_not():
    code = "import csg, os; print(csg._kernels.count_threads(), 'GOMP_SPINCOUNT' in os.environ)"
    assert run(code, OMP_NUM_THREADS="1") == "1 False"
    assert run(code, OMP_PROC_BIND="true", OMP_PLACES="threads") == run(code, OMP_NUM_THREADS="999") == run(code)
    with threadpool_limits(1):
        assert (_kernels.count_threads(), _kernels.count_threads(3)) == (1, 3)


@posix_only
def test_a_child_of_an_openmp_that_cannot_stop_its_threads_trains_on_one():
    code = """
import csg, os
csg._kernels.machine.stop_threads = lambda: False
train = lambda: csg.train([list(range(50))] * 9000, dim=4, threads=2).plan.workers
print(train(), flush=True)
os.wait() if os.fork() else print(train())
"""
    assert run(code).split() == ["2", "1"]


V1, V2 = "4:memory:/job/task\n3:cpu,cpuacct:/job/task\n", "0::/job/task\n"


@pytest.mark.parametrize(
    ("own", "files", "cores", "memory"),
    [
        ("", {}, None, None),
        (V2, {"cpu.max": "max 100000", "memory.max": "max"}, None, None),
        (V2, {"cpu.max": "250000 100000"}, 3, None),
        (V2, {"job/cpu.max": "200000 100000", "job/task/cpu.max": "800000 100000"}, 2, None),
        (V2, {"job/memory.max": "900", "job/memory.current": "500", "job/memory.stat": "inactive_file 70"}, None, 470),
        (V1, {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, None, None),
        (V1, {"cpu/job/task/cpu.cfs_quota_us": "50000", "cpu/job/task/cpu.cfs_period_us": "100000"}, 1, None),
        (V1, {"memory/job/memory.limit_in_bytes": "900", "memory/job/memory.usage_in_bytes": "100"}, None, 800),
    ],
)
def test_the_limits_of_nested_control_groups(tmp_path, own, files, cores, memory):
    for name, text in {"proc/self/cgroup": own, **{f"sys/fs/cgroup/{k}": v + "\n" for k, v in files.items()}}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert (control_groups.cpu_limit(tmp_path), control_groups.memory_left(tmp_path)) == (cores, memory)
