"""Telling word2vec text and binary, GloVe, fastText's and the Projector's files apart."""

import codecs
import os
import re
from functools import partial
from itertools import chain

from csg._types import Floats, PathLike
from csg.files.archives import open_one
from csg.files.streams import Source, foreign_format
from csg.vectors.formats.binary import read_binary
from csg.vectors.formats.fasttext import MAGIC, read_fasttext
from csg.vectors.formats.projector import labels_path, read_projector
from csg.vectors.formats.rows import MAX_DIM, MAX_RECORD_BYTES, Rows
from csg.vectors.formats.text import check_decimal_points, is_number, lacks_words, numbers_at_end, read_text
from csg.vectors.subwords import Subwords

SAMPLE_LINES = 8
_BLOCK_BYTES = 2**20
_HEADER = re.compile(rb"\s*(\d{1,30})[ \t]+(\d{1,30})[ \t]*(?:\r?\n|\r(?=[^\n]))")
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1a]")


def read(
    path: PathLike, encoding: str, errors: str, limit: int | None, member: str | None
) -> tuple[list[str], Floats, Subwords | None]:
    with open_one(path, member) as source:
        size = 0 if source.meter else os.path.getsize(path)
        if source.start.startswith(MAGIC):
            rows, subwords = read_fasttext(source, size, limit)
        else:
            rows, subwords = _read_records(path, source, size, limit), None
    return *rows.finish(encoding, errors), subwords


def _read_records(path: PathLike, source: Source, size: int, limit: int | None) -> Rows:
    label, start = source.label, source.read(MAX_RECORD_BYTES).removeprefix(codecs.BOM_UTF8)
    header = None if re.match(rb"[ \t]+0[ \t]+1\s", start) else _HEADER.match(start)  # pandas, for two columns
    body = start[header.end() :] if header else start
    blocks = chain([body], iter(partial(source.read, _BLOCK_BYTES), b""))
    lines = [line[0] for line, _ in zip(re.finditer(rb"[^\r\n]+", body), range(4 * SAMPLE_LINES), strict=False)]
    lines = [line for line in lines if line.strip()][:SAMPLE_LINES]
    new_rows = partial(Rows, label, limit=limit, n_bytes=size)
    if not header and lines and _is_projector(path, lines):
        rows = new_rows(min(len(lines[0].split()), MAX_DIM), None)
        read_projector(rows, blocks, labels_path(path))
        return rows
    if not header and _numbers_its_columns(lines):
        blocks, lines = chain([next(blocks).split(lines[0], 1)[1]], blocks), lines[1:]
    count, dim = map(int, header.groups()) if header else (None, _width(lines))
    is_text = not header or _is_text(body, lines, dim)
    if is_text and lines:
        _check_lines(path, label, start, lines, dim, bool(header))
    if not 0 < dim <= MAX_DIM:
        what = f"its header gives a width of {dim:,}, and the limit is 1 to {MAX_DIM:,}"
        what = what if dim or header else "no numbers, divided by spaces or tabs, follow its first word"
        raise ValueError(f"{label} is not a vector file: {what}")
    rows = new_rows(dim, count)
    if is_text:
        read_text(rows, blocks, 2 if header else 1)
    else:
        read_binary(rows, blocks)
    return rows


def _is_projector(path: PathLike, lines: list[bytes]) -> bool:
    """Numbers alone, between tabs, with their labels beside them."""
    return all(map(is_number, lines[0].strip().split(b"\t"))) and labels_path(path).is_file()


def _numbers_its_columns(lines: list[bytes]) -> bool:
    """Whether the first line is 0 1 2 and so on above decimals, as pandas heads a table."""
    dim = numbers_at_end(lines[1]) if len(lines) > 1 and b"." in lines[1] else 0
    return dim > 1 and lines[0].split()[-dim:] == [b"%d" % column for column in range(dim)]


def _width(lines: list[bytes]) -> int:
    """Of the first line that starts with a word, since a word that is a space looks like none."""
    return numbers_at_end(next((line for line in lines if not line[:1].isspace()), lines[0])) if lines else 0


def _is_text(body: bytes, lines: list[bytes], dim: int) -> bool:
    """Raw floats now and then look like a number and a line end, but never like a page of text."""
    numbers = [numbers_at_end(line.replace(b",", b".")) for line in lines] or [0]
    if numbers[0] >= max(dim, 3) or min(numbers) >= max(dim, 1):
        return True
    is_short_noise = len(body) < 4096 and "\ufffd" in body.decode(errors="replace")
    return max(numbers) > 0 and not _CONTROL.search(body[:4096]) and not is_short_noise


def _check_lines(path: PathLike, label: str, start: bytes, lines: list[bytes], dim: int, has_header: bool) -> None:
    """Name what the file is, if its first lines are not words and numbers."""
    if not has_header and (what := foreign_format(start)) and (not dim or b"\0" in start[:512]):
        raise ValueError(f"{label} is {what}")
    check_decimal_points(lines[0], label)
    first_fields = [line.split(None, 1)[0] for line in lines]
    if lacks_words(first_fields) and (not has_header or len(lines[0].split()) == dim):
        raise ValueError(
            f"{label} is a matrix with no words; put a word before each row, or if the numbers are between tabs, "
            f"put the words in {labels_path(path).name}, one on each line"
        )
