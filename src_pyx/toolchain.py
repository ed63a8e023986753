"""For setup.py: which processors a build is for, and the flags that give its compiler OpenMP."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

AVX2 = ["-mavx2", "-mfma"]
AVX512 = [*AVX2, "-mavx512f", "-mavx512dq", "-mavx512bw", "-mavx512vl"]
LIBOMP_PREFIXES = ["/opt/homebrew/opt/libomp", "/usr/local/opt/libomp", "/opt/local"]  # Homebrew's two, and MacPorts'
MINGW_LIBRARIES = ["libgomp-1.dll", "libwinpthread-1.dll", "libgcc_s_seh-1.dll", "libdl.dll"]

NO_COMPILER = {
    "linux": "Install GCC and Python's headers, as with `apt install gcc python3-dev`",
    "macosx": "Install Apple's Clang and OpenMP, with `xcode-select --install` and `brew install libomp`",
    "win": "Install MinGW-w64's GCC and put it on PATH, as MSYS2 (msys2.org) gives it. "
    "Visual C++ cannot compile the kernels",
}
NO_OPENMP = (
    "The C compiler has no OpenMP, so csg would use only one core. Install it with `brew install libomp` on macOS, or "
    "`apt install libomp-dev` for Clang on Linux. If it is in an unusual place, set LIBOMP_PREFIX to the folder that "
    "holds its include and lib folders. To build for one core anyway, set CSG_BUILD=serial."
)


class Flags(NamedTuple):
    compile: list[str]
    link: list[str]


class Target:
    """platform: as `sysconfig.get_platform` gives it. On macOS, ARCHFLAGS overrules its processors."""

    def __init__(self, platform: str, environment: Mapping[str, str] = os.environ) -> None:
        platform = "win-amd64" if platform.startswith("mingw_x86_64") else platform  # MSYS2's own Python
        self.system, self._environment = platform.partition("-")[0], environment
        names = re.findall(r"-arch (\w+)", environment.get("ARCHFLAGS", "")) if self.system == "macosx" else []
        name = platform.rpartition("-")[2]
        self.processors = names or {"universal2": ["arm64", "x86_64"], "amd64": ["x86_64"]}.get(name, [name])

    def instruction_sets(self, checked: bool) -> dict[str, list[str]]:
        """Each with its flags. A universal build has them all, and only its x86 half gets their instructions."""
        if "x86_64" not in self.processors:
            return {"baseline": ["-DCSG_LANES=4"]}
        widest = ["-DCSG_LANES=16", "-Wno-psabi", *self._only("x86_64", AVX2 if checked else AVX512)]
        return {
            "baseline": ["-DCSG_LANES=4"],
            "avx2": ["-DCSG_LANES=8", *self._only("x86_64", AVX2)],
            "avx512": widest,
            "avx512bf16": widest if checked else [*widest, "-DCSG_BFLOAT16"],
        }

    @property
    def bfloat16(self) -> list[str]:
        """Older compilers lack this."""
        return self._only("x86_64", ["-mavx512bf16"])

    @property
    def halves(self) -> list[str]:
        """The flags that link a universal program."""
        return [part for name in self.processors for part in ("-arch", name)] if len(self.processors) > 1 else []

    def _only(self, processor: str, flags: list[str]) -> list[str]:
        if len(self.processors) == 1:
            return flags
        return [part for flag in flags for part in (f"-Xarch_{processor}", flag)]

    def openmp_choices(self) -> Iterator[Flags]:
        """To try in turn. Apple's Clang knows OpenMP's pragmas, but hides the flag and leaves out the library."""
        yield Flags(["-fopenmp"], ["-fopenmp"])
        named = filter(None, map(self._environment.get, ("LIBOMP_PREFIX", "CONDA_PREFIX")))
        folders = [
            (f"{prefix}/include{inner}", f"{prefix}/lib{inner}")
            for prefix in (*named, *LIBOMP_PREFIXES)
            for inner in ("", "/libomp")
            if Path(f"{prefix}/include{inner}/omp.h").exists()
        ]
        pragmas = [["-Wp,-fopenmp"]]
        if len(self.processors) > 1:  # Homebrew's libomp serves one half of a universal build: the one that runs here
            pragmas.append(self._only(os.uname().machine, pragmas[0]))
        for flags in pragmas:
            for include, lib in folders:
                yield Flags([*flags, f"-I{include}"], [f"-L{lib}", f"-Wl,-rpath,{lib}", "-lomp"])

    @property
    def no_compiler(self) -> str:
        advice = NO_COMPILER.get(self.system, "Install GCC or Clang, and Python's headers")
        return f"csg is compiled as it installs, and no working C compiler was found. {advice}."


def mingw_libraries(compiler: str) -> Iterator[Path]:
    """Those that the kernels need at run time. Python does not look for them on PATH, so they are copied in."""
    for name in MINGW_LIBRARIES:
        answer = subprocess.check_output([compiler, f"-print-file-name={name}"], text=True).strip()
        beside = Path(shutil.which(compiler) or compiler).with_name(name)
        on_path = (Path(folder, name) for folder in os.get_exec_path())
        if found := next(
            (path for path in (Path(answer), beside, *on_path) if path.is_absolute() and path.exists()), None
        ):
            yield found
