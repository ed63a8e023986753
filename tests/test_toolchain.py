"""The flags for systems that the tests cannot build on."""

import os
import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest

Target = runpy.run_path(str(Path(__file__).parent.parent / "src_pyx" / "toolchain.py"))["Target"]
UNIVERSAL = "macosx-10.9-universal2"


@pytest.mark.parametrize(
    ("platform", "archflags", "avx2"),
    [
        ("linux-x86_64", "-arch arm64", "-mavx2 -mfma"),
        ("win-amd64", "", "-mavx2 -mfma"),
        ("mingw_x86_64_ucrt_gnu", "", "-mavx2 -mfma"),
        ("linux-aarch64", "", None),
        ("macosx-14.0-arm64", "", None),
        ("macosx-14.0-arm64", "-arch x86_64", "-mavx2 -mfma"),
        (UNIVERSAL, "-arch arm64", None),
        (UNIVERSAL, "", "-Xarch_x86_64 -mavx2 -Xarch_x86_64 -mfma"),
    ],
)
def test_the_kernels_follow_the_target_and_not_the_building_machine(platform, archflags, avx2):
    sets = Target(platform, {"ARCHFLAGS": archflags}).instruction_sets(False)
    assert sets.get("avx2") == (avx2 and ["-DCSG_LANES=8", *avx2.split()])


def test_a_universal_build_falls_back_on_openmp_for_this_processor_alone(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "uname", lambda: SimpleNamespace(machine="arm64"), raising=False)
    (tmp_path / "include").mkdir()
    (tmp_path / "include" / "omp.h").touch()
    choices = Target(UNIVERSAL, {"LIBOMP_PREFIX": str(tmp_path)}).openmp_choices()
    both, one = (flags for flags in choices if f"-L{tmp_path}/lib" in flags.link)
    assert both.compile == ["-Wp,-fopenmp", f"-I{tmp_path}/include"]
    assert one.compile == ["-Xarch_arm64", *both.compile]
