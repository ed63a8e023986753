"""Replacing a file that is still open, which Windows allows only in steps, and only if its readers agree."""

import os
import secrets
import sys
import time
from contextlib import suppress
from pathlib import Path

PATIENCE = 2.0  # seconds, for a virus scanner or an indexer to let go of a file


def open_replaceable(path: str, flags: int) -> int:
    """An `opener` for reading. Another file can be saved under this one's name, even while this one is mapped."""
    descriptor = os.open(path, flags)
    if sys.platform == "win32":
        import ctypes
        import msvcrt
        from ctypes.wintypes import DWORD, HANDLE

        reopen = ctypes.WinDLL("kernel32").ReOpenFile
        reopen.argtypes, reopen.restype = (HANDLE, DWORD, DWORD, DWORD), ctypes.c_ssize_t
        to_read, share_all = 2**31, 0b111  # others may read, write and delete
        if (handle := reopen(msvcrt.get_osfhandle(descriptor), to_read, share_all, 0)) != -1:
            os.close(descriptor)
            descriptor = msvcrt.open_osfhandle(handle, flags)
    return descriptor


def move_over(new: Path, target: Path) -> None:
    """If `target` cannot be replaced, `new` is kept, and the error says where."""
    deadline = time.monotonic() + PATIENCE * (sys.platform == "win32")
    while True:
        try:
            return _replace(new, target)
        except OSError as error:
            if time.monotonic() >= deadline:
                with suppress(OSError):
                    new = new.replace(target.with_name(f"unsaved-{target.name}"))
                raise type(error)(
                    f"cannot replace {target} ({error.strerror}), which may be open in another program; saved as {new}"
                ) from error
        time.sleep(0.05)


def _replace(new: Path, target: Path) -> None:
    try:
        new.replace(target)
    except PermissionError:
        if sys.platform != "win32" or not os.access(target, os.W_OK):
            raise
        old = target.with_name(f".csg-{secrets.token_hex(6)}.old")  # a mapped file can still be renamed
        try:
            target.replace(old)
            new.replace(target)
        finally:
            if not target.exists():
                old.replace(target)
        with suppress(OSError):
            old.unlink()
