"""Turning each kind of source into blocks of ids."""

import csv
import io
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from csg._kernels.tokens import BadToken, Encoder
from csg._types import Array
from csg.corpus.contents import Content, check_not_printed, content_of, plain_content
from csg.corpus.decoding import decoded
from csg.corpus.encoded import MAX_DISTINCT, MAX_TOKEN_BYTES
from csg.corpus.sources import WHOLE, Paths, Piece, list_files, resolve, share_of, stripe_of
from csg.corpus.spacing import SpacingCheck
from csg.corpus.tables.cells import as_lines
from csg.corpus.tokenizers import Reading, gap_characters, segment_chinese
from csg.files.archives import contents
from csg.files.saving import protect
from csg.files.streams import content_suffix

BATCH_TOKENS = 2**13
BATCH_CHARACTERS = 2**20

Place = Callable[[int], str]


class NotTokensError(ValueError, TypeError):
    """A row is neither text nor a sequence of valid tokens."""


class Reader:
    """Reads one corpus. Each method yields arrays of ids; `encoder` holds the tokens behind them."""

    def __init__(self, reading: Reading, padding: int | None, threads: int, keeps_empty: bool = False) -> None:
        self.encoder = Encoder(MAX_TOKEN_BYTES, MAX_DISTINCT, padding, keeps_empty)
        self.has_text = self.has_tokens = False
        """Whether anything has come as text to split, and whether as lists or arrays of tokens."""
        self._reading = reading
        self._tokenize = reading.line_tokenizer()
        self._threads = threads
        self._spacing = SpacingCheck(reading.tokenizer == "words")

    def read(self, source: Any, share: tuple[int, int]) -> Iterator[Array]:
        source = resolve(source)
        if isinstance(source, Paths):
            yield from self._files(source, share)
        elif isinstance(source, str):
            yield from self._stream(sys.stdin.buffer, "standard input") if share[0] == 0 else ()
        elif isinstance(source, io.BufferedIOBase | io.RawIOBase | io.TextIOBase):
            yield from self._stream(source, str(getattr(source, "name", "") or "the stream"))
        elif isinstance(source, np.ndarray) and source.ndim == 2 and np.can_cast(source.dtype, np.int64):
            yield from self._walks(source)
        elif (
            isinstance(source, bytes | Mapping | set | frozenset)
            or hasattr(source, "columns")
            or not np.iterable(source)
        ):
            raise TypeError(
                f"cannot read a corpus from a {type(source).__name__}: pass a path, a list or column of lines, "
                "lists of tokens, or a 2-D array of integers"
            )
        else:
            yield from self._rows(source)
        self._spacing.check(", ".join(map(str, source[:3])) if isinstance(source, Paths) and source else "the corpus")

    def documents(self, batch: list[Any], first: int) -> Array:
        """A sentence for each of some strings, or of some lists of tokens. Nothing is taken for a path or a table."""
        place = _counting_from("text", first)
        if not isinstance(batch[0], str):
            return self._lists([_token_list(row, place, i) for i, row in enumerate(batch)], place)
        lines = as_lines(batch)
        return self._text(lines[:-1] if self._tokenize else lines, place)  # a function's last line needs no end

    def _files(self, paths: list[Path], share: tuple[int, int] = WHOLE) -> Iterator[Array]:
        for piece in share_of(
            list_files(paths, self._reading.verbatim), *share, self._can_be_cut, not self._reading.verbatim
        ):
            with open(piece.path, "rb") as stream:
                if piece.stop is None:
                    yield from self._stream(stream, str(piece), piece.stripe)
                else:
                    yield from self._piece(stream, piece, piece.stop)

    def _can_be_cut(self, path: Path) -> bool:
        """Whether the file is plain text, in which a line feed is the byte that it is in ASCII."""
        if "\n".encode(self._reading.encoding) != b"\n":
            return False
        with open(path, "rb") as stream:
            source = next(contents(stream, str(path)), None)
            if source is None or source.meter:
                return False
            return content_of(source, source.label, source.suffix, self._reading).is_plain

    def _piece(self, stream: Any, piece: Piece, stop: int) -> Iterator[Array]:
        protect(stream)
        stream.seek(piece.start)
        blocks = decoded(stream, str(piece), self._reading.encoding, self._reading.errors, stop - piece.start)
        yield from self._content(plain_content(blocks, str(piece), self._reading))

    def _stream(self, stream: Any, name: str, stripe: tuple[int, int] = WHOLE) -> Iterator[Array]:
        protect(stream)
        if isinstance(stream, io.TextIOBase):
            yield from self._content(content_of(stream, name, content_suffix(name), self._reading))
            return
        for source in contents(stream, name):
            yield from self._content(content_of(source, source.label, source.suffix, self._reading), stripe)

    def _content(self, content: Content, stripe: tuple[int, int] = WHOLE) -> Iterator[Array]:
        for batch, first in content.batches:
            if isinstance(batch, str):
                text, before = (batch, 0) if stripe == WHOLE else stripe_of(batch, *stripe, self._tokenize is not None)
                yield self._text(text, _counting_from(content.place, first + before))
            else:
                start, stop = (len(batch) * i // stripe[1] for i in (stripe[0], stripe[0] + 1))
                yield self._lists(batch[start:stop], _counting_from(content.place, first + start))

    def _text(self, text: str, place: Place) -> Array:
        text, self.has_text = self._reading.normalize(text), self.has_text or bool(text and not text.isspace())
        if self._tokenize:
            return self._tokens([self._split_line(line, place, i) for i, line in enumerate(text.split("\n"))], place)
        if self._reading.tokenizer == "chinese":
            text = segment_chinese(text)
        else:
            self._spacing.sample(text)
        data = text.encode("utf-8", "surrogatepass")
        try:
            return self.encoder.encode_text(
                data, gap_characters(self._reading.splits_at_whitespace, self._reading.verbatim), self._threads
            )
        except BadToken as error:
            problem, offset = error.args
            where = place(data.count(b"\n", 0, offset))
            self._spacing.check(where)
            raise ValueError(f"{where}: {problem}; check that the tokenizer suits this text") from None

    def _split_line(self, line: str, place: Place, index: int) -> list[Any]:
        assert self._tokenize
        try:
            return _token_list(self._tokenize(line), place, index) if line.strip() else []
        except csv.Error as error:
            raise ValueError(f"{place(index)}: {error}; close each quote on its line, and double inner ones") from None

    def _tokens(self, rows: list[list[Any]], place: Place) -> Array:
        try:
            return self.encoder.encode_rows(rows)
        except BadToken as error:
            raise NotTokensError(f"{place(error.args[1])}: {error.args[0]}") from None

    def _walks(self, walks: Array) -> Iterator[Array]:
        self.has_tokens = True
        step = max(1, BATCH_CHARACTERS // (walks.shape[1] + 1))
        for first in range(0, len(walks), step):
            try:
                yield self.encoder.encode_walks(np.ascontiguousarray(walks[first : first + step], np.int64))
            except BadToken as error:
                raise ValueError(f"row {first + error.args[1]}: {error.args[0]}") from None

    def _rows(self, rows: Iterable[Any]) -> Iterator[Array]:
        """Lines, lists of tokens and paths, in any mix. Like rows are gathered into batches."""
        batch: list[Any] = []
        first, size, of_lines = 0, 0, False
        place = _counting_from("row", 0)
        for index, row in enumerate(rows):
            is_line, is_path = isinstance(row, str), type(row) is not list and isinstance(row, os.PathLike)
            if is_path or is_line != of_lines or size > (BATCH_CHARACTERS if of_lines else BATCH_TOKENS):
                yield self._batch(batch, of_lines, first)
                batch, first, size, of_lines = [], index + is_path, 0, is_line
            if is_path:
                yield from self._files([Path(row)])
                continue
            # A copy, since an iterator may fill one list again and again.
            batch.append(row if is_line else row[:] if type(row) is list else _token_list(row, place, index))
            size += len(batch[-1]) + 1
        yield self._batch(batch, of_lines, first)

    def _batch(self, batch: list[Any], of_lines: bool, first: int) -> Array:
        place = _counting_from("row", first)
        if not of_lines:
            return self._lists(batch, place)
        text = as_lines(batch)
        if first == 0:
            check_not_printed(text, "the corpus", self._reading)
        return self._text(text, place)

    def _lists(self, rows: list[list[Any]], place: Place) -> Array:
        self.has_tokens = self.has_tokens or any(rows)
        if self._reading.lowercase:
            lower = self._reading.lower
            rows = [[lower(token) if isinstance(token, str) else token for token in row] for row in rows]
        return self._tokens(rows, place)


def _counting_from(label: str, first: int) -> Place:
    return lambda index: f"{label} {first + index}"


def _token_list(row: Any, place: Place, index: int) -> list[Any]:
    if isinstance(row, set | frozenset):
        return sorted(row, key=str)  # a set's own order changes from one process to the next
    if isinstance(row, str | bytes | Mapping) or not np.iterable(row):
        raise NotTokensError(
            f"{place(index)}: expected a sequence of tokens, not {row!r:.40} ({type(row).__name__}); "
            'drop or convert such rows, as with pandas\'s fillna("")'
        )
    return list(row.tolist() if hasattr(row, "tolist") else row)
