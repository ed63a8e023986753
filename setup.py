"""Builds the Cython kernels: the SIMD ones once for each instruction set.

CSG_BUILD holds any of these, comma-separated:
  checked     bounds checks, and 16-lane kernels that need only AVX2
  sanitized   AddressSanitizer and UBSan
  serial      no OpenMP
"""

import os
import sysconfig
import tempfile
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import CompileError, LinkError

VARIANTS = sorted(filter(None, os.environ.get("CSG_BUILD", "").split(",")))
if unknown := set(VARIANTS) - {"checked", "sanitized", "serial"}:
    raise SystemExit(f"CSG_BUILD: unknown variant {', '.join(unknown)}")
CHECKED = "checked" in VARIANTS
BUILD = Path("build", "-".join(VARIANTS) or "release")

SOURCES = {path.stem: path.read_text("utf-8") for path in sorted(Path("src_pyx").glob("*.pyx"))}
SIMD_MODULES = [name for name, source in SOURCES.items() if "from simd cimport" in source]
PLAIN_MODULES = [name for name in SOURCES if name not in SIMD_MODULES]
AVX2 = ["-mavx2", "-mfma"]
AVX512 = [*AVX2, "-Wno-psabi"] if CHECKED else [*AVX2, "-mavx512f", "-mavx512dq", "-mavx512bw", "-mavx512vl"]
INSTRUCTION_SETS = {"baseline": ["-DCSG_LANES=4"]}
if sysconfig.get_platform().endswith("x86_64"):
    INSTRUCTION_SETS |= {"avx2": ["-DCSG_LANES=8", *AVX2], "avx512": ["-DCSG_LANES=16", *AVX512]}
    INSTRUCTION_SETS["avx512bf16"] = [*INSTRUCTION_SETS["avx512"], *["-DCSG_BFLOAT16", "-mavx512bf16"] * (not CHECKED)]

SANITIZERS = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all", "-g1"] * ("sanitized" in VARIANTS)
FLAGS = [
    "-O3",
    "-g0",
    "-ffp-contract=fast",
    "-fno-math-errno",
    # The tiles unroll only if each `inline` function is inlined with its constant arguments.
    "-DCYTHON_INLINE=inline __attribute__((always_inline))",
    # GCC would turn the loops that fill those tiles into memcpy, and so keep them out of registers.
    "-fno-tree-loop-distribute-patterns",
    *["-DCSG_CHECKED"] * CHECKED,
    *SANITIZERS,
]
OPTIONAL_FLAGS = ["-fno-tree-loop-distribute-patterns", "-mavx512bf16"]
OPENMP_PROBE = "#include <omp.h>\nint main(void) { return omp_get_num_procs() < 1; }\n"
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

    def build_extensions(self) -> None:
        has_openmp = "serial" not in VARIANTS and self.compiles(["-fopenmp"], OPENMP_PROBE)
        if not has_openmp and "serial" not in VARIANTS:
            self.warn("the compiler has no OpenMP, so csg will run on one core")
        unknown = [flag for flag in OPTIONAL_FLAGS if not self.compiles([flag, "-Werror"])]
        for extension in self.extensions:
            extension.extra_compile_args = [flag for flag in extension.extra_compile_args if flag not in unknown]
            if has_openmp:
                extension.extra_compile_args.append("-fopenmp")
                extension.extra_link_args.append("-fopenmp")
        super().build_extensions()

    def compiles(self, flags: list[str], program: str = "int main(void) { return 0; }\n") -> bool:
        with tempfile.TemporaryDirectory() as folder:
            (source := Path(folder, "probe.c")).write_text(program)
            try:
                objects = self.compiler.compile([str(source)], output_dir=folder, extra_postargs=flags)
                self.compiler.link_executable(objects, "probe", output_dir=folder, extra_postargs=flags)
            except (CompileError, LinkError):
                return False
        return True


modules = extensions("csg._kernels", ["_memoryviews", *PLAIN_MODULES], [])
for isa, isa_flags in INSTRUCTION_SETS.items():
    modules += extensions(f"csg._kernels.{isa}", SIMD_MODULES, isa_flags)
setup(ext_modules=modules, cmdclass={"build_ext": BuildWithOpenMP}, options={"build": {"build_base": str(BUILD)}})
