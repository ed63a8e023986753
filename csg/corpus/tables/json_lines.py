"""JSON Lines: an object, or a list of tokens, on each line."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from csg._kernels.json_field import field_lines
from csg.corpus.decoding import Block, count_lines
from csg.corpus.tables import cells

SUFFIXES = (".jsonl", ".ndjson", ".json")
_OBJECT = re.compile(r'\s*(\[\s*)?\{\s*"(?:[^"\\\n]|\\.)*"\s*:')


def starts_like_json(text: str) -> bool:
    first, end, _ = text[:4096].lstrip().partition("\n")
    return bool(_OBJECT.match(text[:4096])) and (not end or first.rstrip()[-1] in "[]{},")


def is_json(sample: str, suffix: str) -> bool:
    return starts_like_json(sample) or (suffix in SUFFIXES and bool(re.search(r'(?m)^\s*[{\["]', sample[:4096])))


def records_of(text: str, label: str, first: int) -> list[Any]:
    """The value on each of some whole lines, and {} for a blank line or a comment."""
    import orjson

    records = []
    for line in text.split("\n")[:-1]:
        try:
            records.append(orjson.loads(line))
        except orjson.JSONDecodeError:
            records.append(_lenient(line.strip().lstrip("\ufeff"), f"{label}, line {first + len(records)}"))
    return records


def _lenient(line: str, place: str) -> Any:
    """Python's own module writes NaN and lone surrogates, which only it reads."""
    try:
        return json.loads(line, strict=False) if line and not line.startswith(("#", "//", "```")) else {}
    except (ValueError, RecursionError) as error:
        raise ValueError(
            f"{place}: this is no whole JSON value ({getattr(error, 'msg', error)}); csg reads JSON Lines, which has "
            'one record on each line, as from pandas\'s to_json(orient="records", lines=True)'
        ) from None


def _simple_lines(text: str, key: str) -> str | None:
    """The cells of a block that holds nothing unusual. The library still reads their escapes."""
    import orjson

    if found := field_lines(text.encode("utf-8", "surrogatepass"), key.encode("utf-8", "surrogatepass")):
        with suppress(orjson.JSONDecodeError):
            lines: str = orjson.loads(found[0])
            if count_lines(lines) == found[1] and "\r" not in lines and len(lines) <= cells.MAX_CELL:
                return lines
    return None


def names_in(records: list[Any]) -> list[str]:
    return list({name: None for record in records if isinstance(record, dict) for name in record})


def _is_record(item: Any) -> bool:
    """Rather than a token."""
    return isinstance(item, dict | list) or (isinstance(item, str) and len(item.split()) > 4)


def read_column(blocks: Iterable[Block], label: str, column: str | int | None) -> Iterator[cells.Batch]:
    """`blocks` hold whole lines. The column must be in some record of the first that has any."""
    key = None
    for text, first in blocks:
        if key is not None and (lines := _simple_lines(text, key)) is not None:
            yield lines, first
            continue
        records = records_of(text, label, first)
        if key is None and (names := names_in(records)):
            if (place := cells.find_column(names, column)) is None:
                raise cells.no_column(label, names, column)
            key = names[place]
        if (
            key is None
            and column is None
            and first == len(records) == 1
            and any(_is_record(item) for record in records if type(record) is list for item in record[:1])
        ):
            raise ValueError(f"{label} is one JSON list of records; csg reads JSON Lines, which has one on each line")
        if key is None and isinstance(column, int):
            records = [record[column] if type(record) is list and column < len(record) else None for record in records]
        values = [record.get(key) if type(record) is dict else record for record in records]
        yield cells.from_objects(values, lambda index: f"{label}, line {first + index}"), first  # noqa: B023
