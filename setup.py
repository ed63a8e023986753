"""Builds the Cython kernels: the SIMD ones once for each instruction set.

CSG_BUILD holds any of these, comma-separated:
  checked     bounds checks, and 16-lane kernels that need only AVX2
  sanitized   AddressSanitizer and UBSan
  pinned      for this version of Python alone, in place of the stable ABI
  serial      no OpenMP
"""

import os
import shutil
import sys
import sysconfig
import tempfile
from collections.abc import Sequence
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import CompileError, ExecError, LinkError, PlatformError

sys.path.insert(0, "src_pyx")
import toolchain

VARIANTS = sorted(filter(None, os.environ.get("CSG_BUILD", "").split(",")))
if unknown := set(VARIANTS) - {"checked", "pinned", "sanitized", "serial"}:
    raise SystemExit(f"CSG_BUILD: unknown variant {', '.join(unknown)}")
CHECKED = "checked" in VARIANTS
BUILD = Path("build", "-".join(VARIANTS) or "release")

SOURCES = {path.stem: path.read_text("utf-8") for path in sorted(Path("src_pyx").glob("*.pyx"))}
SIMD_MODULES = [name for name, source in SOURCES.items() if "from simd cimport" in source]
PLAIN_MODULES = [name for name in SOURCES if name not in SIMD_MODULES]
TARGET = toolchain.Target(sysconfig.get_platform())
WINDOWS = TARGET.system == "win"
# One wheel then serves every later Python.
STABLE_ABI = "pinned" not in VARIANTS and not sysconfig.get_config_var("Py_GIL_DISABLED")

SANITIZERS = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all", "-g1"] * ("sanitized" in VARIANTS)
FLAGS = [
    "-O3",
    "-g0",
    "-ffp-contract=fast",
    "-fno-math-errno",
    # The tiles unroll only if each `inline` function is inlined with its constant arguments.
    "-DCYTHON_INLINE=inline __attribute__((always_inline))",
    # Windows aligns the stack to 16 bytes, and GCC would still spill wider vectors there with aligned moves.
    *["-DMS_WIN64", "-fwrapv", "-DNDEBUG", "-Wa,-muse-unaligned-vector-move"] * WINDOWS,
    *["-DPy_LIMITED_API=0x030D0000"] * STABLE_ABI,
    *["-DCSG_CHECKED"] * CHECKED,
    *SANITIZERS,
]
# GCC would turn the loops that fill those tiles into memcpy, and so keep them out of registers.
KEEP_LOOPS = ["-fno-tree-loop-distribute-patterns"]
PROBE = """
#include <Python.h>
#ifdef _OPENMP
#include <omp.h>
int main(void) { return omp_get_num_procs() < 1; }
#else
int main(void) { return 0; }
#endif
"""
# Cython's memoryview code, compiled once for all the modules.
SHARED = "csg._kernels._memoryviews"


def extensions(package: str, names: list[str], flags: list[str]) -> list[Extension]:
    folder = BUILD / package
    modules = [
        Extension(
            f"{package}.{name}",
            [str(folder / f"{name}.c") if f"{package}.{name}" == SHARED else f"src_pyx/{name}.pyx"],
            include_dirs=["src_pyx"],
            depends=["src_pyx/simd.h"],
            py_limited_api=STABLE_ABI,
        )
        for name in names
    ]
    folder.mkdir(parents=True, exist_ok=True)
    modules = cythonize(
        modules,
        build_dir=str(folder),
        include_path=["src_pyx"],
        shared_utility_qualified_name=SHARED,
        compiler_directives={
            "language_level": 3,
            "boundscheck": CHECKED,
            "initializedcheck": CHECKED,
            "wraparound": False,
            "cdivision": True,
        },
    )
    # Set afterwards, because cythonize pools the flags of extensions that share a source.
    for module in modules:
        module.extra_compile_args, module.extra_link_args = FLAGS + flags, list(SANITIZERS)
    return modules


class BuildWithOpenMP(build_ext):
    """Builds in parallel, with OpenMP and the optional flags if the compiler has them."""

    def finalize_options(self) -> None:
        super().finalize_options()
        self.parallel = self.parallel or os.cpu_count()

    def run(self) -> None:
        if WINDOWS:
            self.compiler = self.compiler or "mingw32"
            os.environ["CC"] = os.environ.get("CC", "gcc").replace("\\", "/")  # setuptools reads it as a shell would
            if not shutil.which(os.environ["CC"]):
                raise SystemExit(TARGET.no_compiler)
        super().run()
        for extension in self.extensions if STABLE_ABI else ():
            # An earlier build for this Python alone would be imported in its place.
            stale = extension.name.rpartition(".")[2] + sysconfig.get_config_var("EXT_SUFFIX")
            Path(self.get_ext_fullpath(extension.name)).with_name(stale).unlink(missing_ok=True)
        if WINDOWS:
            for library in toolchain.mingw_libraries(self.compiler.compiler_so[0]):
                shutil.copy(library, Path(self.get_ext_fullpath(SHARED)).parent)

    def get_ext_filename(self, name: str) -> str:
        """setuptools would name it for the system that builds."""
        return os.path.join(*name.split(".")) + ".pyd" if WINDOWS and STABLE_ABI else super().get_ext_filename(name)

    def get_libraries(self, extension: Extension) -> list[str]:
        """MinGW does not follow the header's request for the stable ABI's library."""
        return ["python3"] if WINDOWS and STABLE_ABI else super().get_libraries(extension)

    def build_extensions(self) -> None:
        if not self.compiles([]):
            raise SystemExit(TARGET.no_compiler)
        choices = [toolchain.Flags([], [])] if "serial" in VARIANTS else TARGET.openmp_choices()
        if not (openmp := next((flags for flags in choices if self.compiles(*flags)), None)):
            raise SystemExit(toolchain.NO_OPENMP)
        keep_loops, bfloat16 = (flags * self.compiles([*flags, "-Werror"]) for flags in (KEEP_LOOPS, TARGET.bfloat16))
        for extension in self.extensions:
            flags = extension.extra_compile_args
            flags += keep_loops + bfloat16 * ("-DCSG_BFLOAT16" in flags) + openmp.compile
            extension.extra_link_args += openmp.link
        super().build_extensions()

    def compiles(self, flags: list[str], link_flags: Sequence[str] = ()) -> bool:
        with tempfile.TemporaryDirectory() as folder:
            (source := Path(folder, "probe.c")).write_text(PROBE)
            try:
                objects = self.compiler.compile([str(source)], output_dir=folder, extra_postargs=flags)
                self.compiler.link_executable(
                    objects, "probe", output_dir=folder, extra_postargs=[*link_flags, *TARGET.halves]
                )
            except (CompileError, ExecError, LinkError, PlatformError):
                return False
        return True


modules = extensions("csg._kernels", ["_memoryviews", *PLAIN_MODULES], [])
for isa, isa_flags in TARGET.instruction_sets(CHECKED).items():
    modules += extensions(f"csg._kernels.{isa}", SIMD_MODULES, isa_flags)
setup(
    ext_modules=modules,
    cmdclass={"build_ext": BuildWithOpenMP},
    options={"build": {"build_base": str(BUILD)}, "bdist_wheel": {"py_limited_api": "cp313"} if STABLE_ABI else {}},
)
