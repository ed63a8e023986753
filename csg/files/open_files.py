"""Replacing a file that is still open, which Windows allows only in steps, and only if its readers agree."""

import os
import secrets
import sys
import time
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
    """If `target` cannot be replaced, `new` is kept beside it, and the error says where."""
    deadline = time.monotonic() + PATIENCE * (sys.platform == "win32")
    while True:
        try:
            return _replace(new, target)
        except PermissionError as error:
            if time.monotonic() >= deadline:
                kept = new.rename(target.with_name(f"unsaved-{secrets.token_hex(3)}-{target.name}"))
                raise PermissionError(
                    f"cannot replace {target}, which is protected or open in another program; saved as {kept}"
                ) from error
        time.sleep(0.05)


def _replace(new: Path, target: Path) -> None:
    try:
        new.replace(target)
    except PermissionError:
        if sys.platform != "win32" or not os.access(target, os.W_OK):
            raise
        # A mapped file can still be renamed. It goes to the scratch folder, and is deleted with that.
        old = target.replace(new.with_name(f"old-{new.name}"))
        try:
            new.replace(target)
        except BaseException:
            old.replace(target)
            raise
