"""An array that grows by appending, and moves to disk when it outgrows its budget."""

import io
import tempfile
from typing import IO

import numpy as np
from numpy.typing import DTypeLike

from csg._types import Array

MEMORY = 256 * 2**20


class Spool:
    """Values of one dtype. Its file has no name, so nothing is left behind by an error or a kill."""

    def __init__(self, budget: int, dtype: DTypeLike = np.int32) -> None:
        self._budget, self._dtype = budget, dtype
        self._stream: IO[bytes] = io.BytesIO()

    def __enter__(self) -> "Spool":
        return self

    def __exit__(self, *_: object) -> None:
        if not isinstance(self._stream, io.BytesIO):
            self._stream.close()

    def append(self, values: Array) -> None:
        try:
            if isinstance(self._stream, io.BytesIO) and self._stream.tell() + values.nbytes > self._budget:
                held = self._stream.getbuffer()
                self._stream = tempfile.TemporaryFile()  # noqa: SIM115
                self._stream.write(held)
            self._stream.write(values.data)
        except OSError as error:
            where = tempfile.gettempdir()
            raise OSError(error.errno, f"cannot spill to {where} ({error.strerror}); set TMPDIR") from error

    def array(self) -> Array:
        """All that was appended. It stays valid after the spool is closed."""
        if isinstance(self._stream, io.BytesIO):
            return np.frombuffer(self._stream.getbuffer(), self._dtype)
        self._stream.flush()
        return np.asarray(np.memmap(self._stream, self._dtype, "r"))
