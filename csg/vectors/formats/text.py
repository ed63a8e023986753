"""Reading lines of text, each a word and its numbers."""

import re
import statistics
import warnings
from collections.abc import Iterable

from fastnumbers import check_float, try_array

from csg.vectors.formats.rows import MAX_RECORD_BYTES, Rows

_DECIMAL_COMMA = re.compile(rb"\s-?\d+,\d+(?:[eE][-+]?\d+)?\s*$")


def is_number(field: bytes) -> bool:
    return check_float(field) or field.lower().lstrip(b"-") in (b"nan", b"inf")


def numbers_at_end(line: bytes) -> int:
    fields = line.split()[1:]
    return next((i for i, field in enumerate(reversed(fields)) if not is_number(field)), len(fields))


def lacks_words(first_fields: list[bytes]) -> bool:
    """Whether lines that start so are numbers alone. Whole numbers are words, such as a graph's nodes."""
    fractions = [not field.lstrip(b"-").isdigit() and field[-1:].isdigit() for field in first_fields]
    return all(map(is_number, first_fields)) and 2 * sum(fractions) > len(first_fields)


def check_decimal_points(line: bytes, place: str) -> None:
    if _DECIMAL_COMMA.search(line[-100:]):
        raise ValueError(f"{place}: the numbers have decimal commas; save the file again with decimal points")


def read_text(rows: Rows, blocks: Iterable[bytes], number: int) -> None:
    """`number` is that of the first line."""
    held, parser = b"", _Parser(rows)
    for block in blocks:
        lines = (held + block).splitlines(keepends=True)
        held = lines.pop() if lines and not lines[-1].endswith(b"\n") else b""
        parser.parse(lines, number)
        number += len(lines)
        if rows.is_full:
            break
        if len(held) > MAX_RECORD_BYTES:
            raise ValueError(f"{rows.path}, line {number}: past the limit of {MAX_RECORD_BYTES:,} bytes in a line")
    else:
        parser.parse([held], number)
        if held and not held[-1:].isspace() and _looks_cut(held.split()[-rows.dim :]):
            warnings.warn(
                f"{rows.path}, line {number}: the file has no final line end, and its last number looks truncated",
                stacklevel=4,
            )
    parser.finish()


def _looks_cut(numbers: list[bytes]) -> bool:
    """With a fixed number of decimals, any fewer shows it. Otherwise whole numbers vary by a digit or two."""
    *others, last = (len(number.partition(b".")[2]) for number in numbers)
    return bool(others) and last < statistics.median(others) - 2 * (len(set(others)) > 1)


class _Parser:
    """The last `dim` fields of a line are its numbers, and all before them is its word."""

    def __init__(self, rows: Rows) -> None:
        self._rows = rows
        self._has_phrases = False
        self._doubt: ValueError | None = None

    def parse(self, lines: list[bytes], first_number: int) -> None:
        keys: list[bytes] = []
        rows, dim = self._rows, self._rows.dim
        # A line too short for its numbers is an error, and gets no room.
        room = rows.room(min(len(lines), sum(map(len, lines)) // (2 * dim)))
        for number, line in enumerate(lines, first_number):
            if not (fields := line.rsplit(None, dim)):
                continue
            if rows.limit is not None and len(rows.keys) + len(keys) == rows.limit:
                break
            key, *more = fields[0].split()
            if more or len(fields) != dim + 1:
                key = self._odd_key(line, fields, number)
            try:
                try_array(fields[-dim:], room[len(keys)])
            except (ValueError, OverflowError) as error:
                check_decimal_points(line, f"{rows.path}, line {number}")
                raise ValueError(
                    f"{rows.path}, line {number}: expected a word and {dim} numbers ({error!s:.80}); "
                    "the file is truncated or damaged"
                ) from None
            keys.append(key)
        rows.keys += keys

    def _odd_key(self, line: bytes, fields: list[bytes], number: int) -> bytes:
        """One that holds spaces, or is nothing else."""
        dim, last = self._rows.dim, fields[0].split()[-1]
        if len(fields) == dim and line[:1].isspace():
            return line[: len(line) - len(line.lstrip()) - 1]
        if len(fields) == dim + 1 and not is_number(last):
            self._has_phrases = True
            return fields[0].lstrip()
        error = ValueError(
            f"{self._rows.path}, line {number}: expected a word and {dim} numbers, found {len(line.split()) - 1}; "
            "the file is truncated, or its width is wrong"
        )
        if len(fields) != dim + 1 or not last.isdigit() or b"." not in fields[-1]:
            raise error
        self._doubt = self._doubt or error
        return fields[0].lstrip()

    def finish(self) -> None:
        """A word such as "route 66" is believed only in a file that has other words with spaces."""
        if self._doubt and not self._has_phrases:
            raise self._doubt
