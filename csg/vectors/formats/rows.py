"""The words and vectors that a reader has found so far."""

import warnings

import numpy as np

from csg._types import Floats
from csg.vectors.arguments import check_finite, first_of_each

MAX_DIM = 2**16
MAX_RECORD_BYTES = 2**22


class TruncatedError(ValueError, EOFError):
    """A file ends before all that its header promises."""


class UndecodedError(UnicodeDecodeError):
    """A word's bytes do not decode. Its message is its whole `reason`."""

    def __str__(self) -> str:
        return self.reason


class Rows:
    """The records read so far. Memory follows the file's real length, never its header's claim."""

    def __init__(self, path: str, dim: int, count: int | None, limit: int | None, n_bytes: int) -> None:
        """n_bytes: the file's length, or 0 if that is not known."""
        self.path, self.dim, self.count = path, dim, count
        self.limit = limit if count is None or (limit or count) < count else None
        self.other_cause = ""
        self.keys: list[bytes] = []
        possible = n_bytes // (2 * dim)
        self._matrix = np.empty((min(count or 0, limit or possible, possible), dim), np.float32)

    @property
    def is_full(self) -> bool:
        return self.limit is not None and len(self.keys) >= self.limit

    @property
    def matrix(self) -> Floats:
        """The vectors so far."""
        return self._matrix[: len(self.keys)]

    def room(self, n: int) -> Floats:
        """Where the next `n` vectors go."""
        if (stop := len(self.keys) + n) > len(self._matrix):
            self._matrix.resize((stop + stop // 4, self.dim), refcheck=False)
        return self._matrix[len(self.keys) : stop]

    def finish(self, encoding: str, errors: str) -> tuple[list[str], Floats]:
        if not self.is_full and self.count not in (None, len(self.keys)):
            raise (TruncatedError if len(self.keys) < (self.count or 0) else ValueError)(
                f"{self.path} holds {len(self.keys):,} vectors, but its header says {self.count:,}: "
                + ("it is truncated, or " if len(self.keys) < (self.count or 0) else "")
                + "the header's count is wrong"
            )
        words = self._decoded(self.keys[: self.limit], encoding, errors)
        self._matrix.resize((len(words), self.dim), refcheck=False)
        check_finite(words, matrix := self._matrix, f"{self.path}: ")
        if len(set(words)) == len(words):
            return words, matrix
        kept = first_of_each(words)
        again = [words[row] for row in np.delete(np.arange(len(words)), kept).tolist()]
        warnings.warn(
            f"{self.path}: kept the first of each duplicate word ({len(again):,}, such as {again[0]!r})", stacklevel=4
        )
        return [words[row] for row in kept], matrix[kept]

    def _decoded(self, keys: list[bytes], encoding: str, errors: str) -> list[str]:
        try:
            return [key.decode(encoding, errors) for key in keys]
        except UnicodeDecodeError as error:
            reason = (
                f"{self.path}: word {keys.index(error.object) + 1:,}, {error.object[:60]!r}, is not {encoding}; "
                'name the encoding with encoding=, or if it was cut inside a character, pass errors="replace"'
            ) + self.other_cause
            raise UndecodedError(encoding, error.object, error.start, error.end, reason) from None
