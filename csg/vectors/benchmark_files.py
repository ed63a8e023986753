"""Files of analogies and of rated word pairs, as they are published and as spreadsheets save them."""

import csv
import re
import unicodedata
from collections import Counter
from typing import Any

from csg._types import PathLike
from csg.files.archives import open_one
from csg.files.streams import foreign_format

_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?")
_RATING = re.compile(r"(?i)(?!.*(sd|std|var|num|count|assoc)).*(sim|score|rating|mean|av(era)?g|human|gold|related)")
_WORD = re.compile(r"(?i)(word|term|w)[ _]?[12ab]")
_DELIMITED = re.compile(r"([\t;,|]).*\1")
_COMMENT = re.compile(r'(?i)\s*"?#(?![\t,;]word)')  # but for a header whose first column is "#"
_TITLE_ROWS = 10


def read_lines(path: PathLike) -> list[tuple[int, str]]:
    """Those that are neither blank nor comments, with their numbers."""
    with open_one(path) as source:
        if what := foreign_format(source.start):
            raise ValueError(f"{path} is {what}")
        data = source.read()
    try:
        text = unicodedata.normalize("NFC", data.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        line = data.count(10, 0, error.start) + 1
        raise ValueError(f"{path}, line {line}: not UTF-8; save the file as UTF-8") from None
    lines = enumerate(text.splitlines(), 1)
    return [(number, line) for number, line in lines if line.strip(' \t,;"') and not _COMMENT.match(line)]


def holds_analogies(path: PathLike) -> bool:
    """Whether this is a file of analogies rather than of word pairs, which have a number on nearly every line."""
    lines = [line for _, line in read_lines(path)]
    n_rated = sum(any(map(_NUMBER.fullmatch, _cells(line))) for line in lines)
    return not lines or lines[0].lstrip().startswith(":") or 2 * n_rated < len(lines)


def _cells(line: str) -> list[str]:
    delimiter = next((mark for mark in "\t;,|" if line.count(mark) >= 2), None)
    text = line[: 2**16] if delimiter else " ".join(line[: 2**16].split())
    # A lone quote is a word.
    quoting: Any = csv.QUOTE_NONE if text.count('"') % 2 else csv.QUOTE_MINIMAL
    cells = next(csv.reader([text], delimiter=delimiter or " ", skipinitialspace=True, quoting=quoting))
    while cells and not cells[-1].strip():
        cells.pop()
    return [cell.strip() for cell in cells]


def read_pairs(path: PathLike) -> list[tuple[tuple[str, str], float]]:
    """Each pair of words, and its rating."""
    rows = [(number, line, _cells(line)) for number, line in read_lines(path)]
    widths = Counter(len(cells) for _, _, cells in rows if len(cells) >= 3) or Counter([3])
    width = widths.most_common(1)[0][0]
    is_numeric = [
        2 * sum(bool(_NUMBER.fullmatch(cells[at])) for _, _, cells in rows if len(cells) == width) >= widths[width]
        for at in range(width)
    ]
    names: list[str] = []
    for _ in range(min(_TITLE_ROWS, len(rows) - 1)):
        cells = rows[0][2]
        if len(cells) >= 3 and all(_NUMBER.fullmatch(cell) for cell, n in zip(cells, is_numeric, strict=False) if n):
            break
        _, line, names = rows.pop(0)
        if len(names) == width and (_DELIMITED.search(line) or _RATING.match(names[-1])):  # only data follows a header
            break
    if width == 4 != len(names) and all(re.fullmatch(r"[^,]*,[^,]*,\d+(,\d+)?\s*", line) for _, line, _ in rows):
        raise ValueError(f"{path}: its ratings seem to have decimal commas, between commas; use points or semicolons")
    first, second, rating = _columns(path, names, is_numeric, [cells for _, _, cells in rows if len(cells) == width])
    pairs = []
    for number, line, cells in rows:
        fits = len(cells) == 3 if width == 3 else len(cells) > max(first, second, rating)
        if not fits or not _NUMBER.fullmatch(cells[rating]):
            raise ValueError(f"{path}, line {number}: expected two words and a rating, not {line[:80]!r}")
        if cells[first] and cells[second]:  # a spreadsheet's total has no pair
            pairs.append(((cells[first], cells[second]), float(cells[rating].replace(",", "."))))
    return pairs


def _columns(path: PathLike, names: list[str], is_numeric: list[bool], rows: list[list[str]]) -> tuple[int, int, int]:
    """The places of the two words and of the rating. With no header, that is the first number after the words."""
    width = len(is_numeric)
    if width == 3:
        return (1, 2, 0) if is_numeric == [True, False, False] else (0, 1, 2)
    names = ["", *names] if len(names) == width - 1 else names if len(names) == width else []  # R's are one short
    words = [at for at, name in enumerate(names) if _WORD.fullmatch(name)]
    if len(words) != 2:  # parts of speech and relations have few values, and sentences have spaces
        texts = [at for at in range(width) if not is_numeric[at] and any(" " not in row[at] for row in rows)]
        words = sorted(sorted(texts, key=lambda at: len({row[at] for row in rows}) <= min(8, len(rows) / 2))[:2])
    numbers = [at for at in range(width) if is_numeric[at] and at not in words]
    if names and len(numbers) > 1:
        numbers = [at for at in numbers if _RATING.match(names[at])]
    elif len(words) == 2:
        numbers = [at for at in numbers if at > words[1]][:1]
    if len(numbers) != 1 or len(words) != 2:
        columns = f" among {', '.join(map(repr, names))}" * bool(names)
        raise ValueError(f"{path}: cannot tell two words and a rating{columns}; head them word1, word2 and score")
    return words[0], words[1], numbers[0]
