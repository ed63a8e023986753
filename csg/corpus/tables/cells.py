"""What all kinds of table share: choosing the column, and turning its cells into lines or token lists."""

import ast
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from csg.corpus.decoding import MAX_LINE

DEFAULT_COLUMN = "text"
MAX_CELL = MAX_LINE  # all of text8 is published as one cell

type Cells = str | list[list[Any]]
"""Some rows' cells: a line of text for each, or a list of tokens for each. A missing cell is an empty one."""
type Batch = tuple[Cells, int]
"""With the number of the first row."""

_ITEM = r"""u?'(?:[^'\\]|\\.)*'|u?"(?:[^"\\]|\\.)*"|-?\d+\b"""
_LIST_START = re.compile(rf"[\[({{]\s*(?:\]$|(?:{_ITEM})(?:,?\s*[\])}}]$|(?:,\s*|\s+)(?:{_ITEM})))")
_NUMPY_ITEM = re.compile(rf"np\.\w+\(({_ITEM})\)")
_BRACKETS = ("[]", "()", "{}")


def find_column(names: Sequence[str], column: str | int | None) -> int | None:
    """Its place: by its exact name, or else whatever the case and the spaces around it."""
    if isinstance(column, int):
        return column if column < len(names) else None
    wanted = DEFAULT_COLUMN if column is None else column
    folded = [name.strip().casefold() for name in names]
    if wanted in names:
        return names.index(wanted)
    return folded.index(wanted.strip().casefold()) if wanted.strip().casefold() in folded else None


def no_column(label: str, names: Sequence[str], column: str | int | None, more: str = "") -> ValueError:
    listing = ", ".join(f"{name!r:.40}" for name in names[:30])
    wanted = DEFAULT_COLUMN if column is None else column
    return ValueError(
        f"{label} has no column {wanted!r}: its columns are {listing}; name the text's with column= (--column){more}"
    )


def too_long(place: str) -> ValueError:
    return ValueError(f"{place}: a cell is past the limit of {MAX_CELL:,} characters; is a quote left open?")


def are_printed_lists(text: str) -> bool:
    """Whether half or more of the first lines are such as ['a', 'b']."""
    lines = [line.strip() for line in text[: 2**16].split("\n", 100)[:100] if line.strip()]
    if len(text) > 2**16 and lines:  # the last may be cut
        lines[-1] += "]"
    lists = [line for line in lines if line[-1] in "])}" and _LIST_START.match(_NUMPY_ITEM.sub(r"\1", line))]
    return 2 * len(lists) >= len(lines) > 0


def from_objects(cells: list[Any], place: Callable[[int], str]) -> Cells:
    """From the values that a JSON or Parquet column holds."""
    kinds = set(map(type, cells))
    if kinds != {str}:
        cells = ["" if cell is None or cell != cell else cell for cell in cells]
        if list in kinds and not any(isinstance(cell, str) and cell for cell in cells):
            wanted: tuple[type, ...] = (list, str)
        else:
            wanted = (str, int, float)
        for index, cell in enumerate(cells):
            if not isinstance(cell, wanted):
                raise ValueError(f"{place(index)}: a column must hold all text or all token lists, not {cell!r:.40}")
        if list in wanted:
            return [cell or [] for cell in cells]
        cells = list(map(str, cells))
    if len(lines := as_lines(cells)) > MAX_CELL and len(longest := max(cells, key=len)) > MAX_CELL:
        raise too_long(place(cells.index(longest)))
    return lines


def as_lines(cells: list[str]) -> str:
    """A cell is one sentence, whatever line ends it holds."""
    if "\n" in "".join(cells):
        cells = [cell.replace("\n", " ") for cell in cells]
    return "\n".join([*cells, ""]).replace("\r", " ")


def with_lists_parsed(batches: Iterable[Batch], label: str) -> Iterator[Batch]:
    """Token lists that were printed into cells, as pandas does, become lists again. The first cells decide."""
    are_lists = None
    for cells, first in batches:
        if are_lists is None and isinstance(cells, str) and cells and not cells.isspace():
            are_lists = are_printed_lists(cells.lstrip())
        if are_lists and isinstance(cells, str):
            cells = [_parsed(cell.strip(), label, row) for row, cell in enumerate(cells.split("\n"), first)]
        yield cells, first


def _parsed(cell: str, label: str, row: int) -> list[Any]:
    tokens = cell[2:-2].split("', '")
    if cell.startswith("['") and cell.endswith("']") and cell.count("'") == 2 * len(tokens) and "\\" not in cell:
        return tokens
    cell = _NUMPY_ITEM.sub(r"\1", cell)
    if cell and (cell[0] + cell[-1] not in _BRACKETS or re.sub(_ITEM, "", cell[1:-1]).strip(", ")):
        raise ValueError(
            f"{label} {row}: the column holds token lists, but {cell!r:.60} is no whole list; save them as JSON Lines"
        )
    items = re.findall(_ITEM, cell)
    try:
        tokens = ast.literal_eval(f"[{','.join(items)}]")
    except (SyntaxError, ValueError) as error:
        raise ValueError(f"{label} {row}: {cell!r:.60} is no list of tokens ({error})") from None
    # JSON writes a character past U+FFFF as two.
    return [
        token.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass") if "\\ud" in item else token
        for token, item in zip(tokens, items, strict=True)
    ]
