"""Writing a file without losing what was there."""

import os
import secrets
import shutil
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from csg._types import PathLike
from csg.files.open_files import move_over

_corpus_files: set[tuple[int, ...]] = set()


def _identity(status: os.stat_result) -> tuple[int, ...]:
    """The same under every name of a file, and only while its content stays."""
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns


def protect(stream: Any) -> None:
    """Note that the file behind `stream`, if there is one, is a corpus: nothing that csg saves may replace it."""
    with suppress(AttributeError, OSError, ValueError):
        if stat.S_ISREG((status := os.fstat(stream.fileno())).st_mode):
            _corpus_files.add(_identity(status))


def check_writable(path: PathLike) -> None:
    """Fail now, rather than after the work whose result goes to `path`."""
    target = Path(path).resolve()
    if target.is_dir():
        raise IsADirectoryError(f"{path} is a folder; name a file")
    if not target.parent.is_dir():
        raise FileNotFoundError(f"cannot write {path}: there is no folder {target.parent}")
    if target.exists() and not target.is_file():
        raise ValueError(f"cannot write {path}: it is not a regular file")
    if target.exists() and _identity(target.stat()) in _corpus_files:
        raise ValueError(f"{path} was read as a corpus, and saving would destroy it; name another file")
    if not os.access(target.parent, os.W_OK):
        raise PermissionError(f"cannot write {path}: no permission to write in {target.parent}")


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """A scratch file that takes the place of `path` once it is whole and on disk."""
    check_writable(path)
    target = Path(path).resolve()
    folder = target.with_name(f".csg-{secrets.token_hex(6)}.part")
    # On Windows, the file would keep a private folder's permissions after it had left.
    folder.mkdir(mode=0o777 if sys.platform == "win32" else 0o700)
    scratch, is_whole = folder / Path(path).name, False
    try:
        scratch.touch()
        mode = (target if target.exists() else scratch).stat().st_mode
        yield scratch
        with open(scratch, "r+b") as written:  # Windows syncs only a file that is open for writing
            os.fsync(written.fileno())
        scratch.chmod(mode)
        is_whole = True
        move_over(scratch, target)
    finally:
        if not (is_whole and scratch.exists()):
            shutil.rmtree(folder, ignore_errors=True)
