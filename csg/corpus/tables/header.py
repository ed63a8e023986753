"""Telling a CSV or TSV table from plain text by its first rows, and finding its header."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from statistics import fmean

from csg.corpus.tables.cells import DEFAULT_COLUMN, find_column, no_column
from csg.corpus.tokenizers import Reading

SAMPLE = 2**16  # characters, which is under the csv module's limit for a cell
MAX_TITLE_ROWS = 20
_SAMPLE_ROWS = 100
_TSV = (".tsv", ".tab")
_PROSE_WORDS = 4  # the mean in a column of sentences; names of items and labels have fewer
_NAME = r'"?(?:[^\s,;|"]{1,40}(?: [^\s,;|"]{1,40}){0,4})?"?'
_HEADER_LINE = re.compile(rf"\n*{_NAME}(?:[\t,;|] ?{_NAME})+\n")
_TEXT_NAME = re.compile(r"(?i).*(text|review|body|content|comment|sentence|message|tweet|abstract|description|title)")


@dataclass(frozen=True)
class Layout:
    delimiter: str
    skipped_lines: int  # the title and the header
    names: list[str]  # or the first row's cells
    rows: list[list[str]]  # the first few below
    has_backslashes: bool  # before the quotes inside a cell, as Spark and R write them

    def cells(self, column: int) -> list[str]:
        return [row[column] for row in self.rows if column < len(row) and row[column].strip()]

    def words(self, column: int) -> float:
        """The mean number in a cell. Scripts without spaces have about one to every few letters."""
        cells = [cell.replace('","', " ") for cell in self.cells(column)] or [""]
        return fmean(max(len(cell.split()), len(re.findall("[\u0e00-\U0003ffff]", cell)) / 3) for cell in cells)

    @property
    def regularity(self) -> float:
        """The share of rows that are as wide as the header."""
        return fmean([len(row) == len(self.names) for row in self.rows] or [1])

    @property
    def is_regular(self) -> bool:
        return len(self.names) > 1 and self.regularity > 0.8

    @property
    def has_names(self) -> bool:
        return sum(map(bool, self.names)) > 1

    @property
    def prose_columns(self) -> list[int]:
        return [column for column in range(len(self.names)) if self.words(column) >= _PROSE_WORDS]

    @property
    def has_ids(self) -> bool:
        """Whether a column of whole numbers stands under a name, beside one that holds something else."""
        are_whole = ["".join(self.cells(column)).isdigit() for column in range(len(self.names))]
        is_named = any(whole and not name.isdigit() for whole, name in zip(are_whole, self.names, strict=True))
        return is_named and len(self.rows) > 1 and not all(are_whole)

    @property
    def has_header(self) -> bool:
        """Whether short names, which do not come again, stand above ids or sentences."""
        for column, name in enumerate(self.names):
            if (
                len(name.split()) > 5
                or name.strip().isdigit()
                or 0 < self.cells(column).count(name) > len(self.rows) / 20
            ):
                return False
        return self.has_ids or any(self.words(c) > 2 * len(self.names[c].split()) for c in self.prose_columns)

    @property
    def is_surely_a_table(self) -> bool:
        """Baskets and prose may look like one by chance, but have neither ids nor such names."""
        names_text = any(_TEXT_NAME.match(self.names[column]) for column in self.prose_columns)
        return self.is_regular and self.has_header and (self.has_ids or names_text)


def unescaped(text: str) -> str:
    """With quotes doubled, as CSV has them, in place of a backslash before each."""
    return re.sub(r'\\(["\\])', lambda match: '""' if match[1] == '"' else "\\", text) if "\\" in text else text


def find_layout(sample: str, label: str, suffix: str, reading: Reading) -> tuple[Layout, int] | None:
    """The table's layout and the place of its text, or None for plain lines. A table without it is an error."""
    column, is_named = reading.column, suffix == ".csv" or suffix in _TSV
    if not is_named and column is None and not _HEADER_LINE.match(sample[:2000]):
        return None
    if not (layouts := list(_layouts(sample[:SAMPLE], "\t,;|" if suffix in _TSV else ",\t;|"))):
        return None
    best = _best(layouts)
    holding = [each for each in layouts if not isinstance(column, int) and find_column(each.names, column) is not None]
    if str(column).isdecimal():  # a place, unless it is a name in the first row, as pandas gives
        holding = [each for each in holding[:1] if each.has_ids]
    if column is not None and str(column).isdecimal() and not holding:
        if int(column) >= len(best.names):
            raise no_column(label, best.names, column)
        return replace(best, skipped_lines=best.skipped_lines - (not best.has_header)), int(column)
    if holding:
        layout = _best(holding)
        place = find_column(layout.names, column) or 0
        if column is not None:
            return layout, place
        # Any list of tokens or items may hold the word "text".
        holds_text = layout.has_ids or not 0 < layout.words(place) < 2
        is_table = holds_text and (layout.is_regular or (is_named and layout.regularity > 0.5))
        if reading.separator is None and (is_table or (suffix == ".csv" and (layout.is_regular or layout == best))):
            return layout, place
        if layout.is_surely_a_table:
            raise ValueError(
                f'{label} is a table with a column "{DEFAULT_COLUMN}", and separator= would make each cell a token; '
                f'leave it out, or if it divides the items in a cell, add column="{DEFAULT_COLUMN}" (--column)'
            )
    if (column is not None and (is_named or best.is_regular)) or _must_be_a_table(best, suffix, reading):
        more = "; or if it has no header, give the column's number, from 0" * (not best.has_header)
        if suffix not in _TSV and reading.separator is None:
            more += f'; if each row is a basket of items, use separator="{best.delimiter}" (--separator)'
        raise no_column(label, best.names, column, more + "; or to read whole lines, pass verbatim=True")
    return None


def _must_be_a_table(layout: Layout, suffix: str, reading: Reading) -> bool:
    """Whether reading these rows as plain lines would train on ids and labels, or on whole sentences as tokens."""
    if layout.is_surely_a_table:
        return True
    if reading.line_tokenizer() is not None:  # which may be there to take the line apart
        return False
    if suffix == ".csv":
        return reading.splits_at_whitespace or layout.is_regular
    is_mixed = 0 < len(layout.prose_columns) < len(layout.names)
    return suffix in _TSV and layout.is_regular and (layout.has_header or is_mixed)


def _layouts(sample: str, delimiters: str) -> Iterator[Layout]:
    """Each way to read the sample: a delimiter, and one of the first rows as the header."""
    has_backslashes = bool(re.search(r'[^\\]\\"[^"\t,;|\n]', sample))
    lines = re.findall("[^\n]*\n|[^\n]+", unescaped(sample) if has_backslashes else sample)
    for delimiter in [mark for mark in delimiters if mark in sample or mark == delimiters[0]]:
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        rows = [(row, reader.line_num) for row, _ in zip(reader, range(_SAMPLE_ROWS), strict=False) if any(row)]
        # The last row of a sample may be cut.
        cells = [row for row, _ in rows[: max(2, len(rows) - (len(sample) >= SAMPLE))]]
        usual = max(Counter(map(len, cells)).items(), key=lambda item: item[1], default=(0, 0))[0]
        for index, (names, line) in enumerate(rows[:MAX_TITLE_ROWS]):
            below = cells[index + 1 :]
            # R leaves the column of row numbers without a name.
            if len(below) > 1 and all(
                row[0] == str(n) and len(row) == len(names) + 1 for n, row in enumerate(below, 1)
            ):
                names = ["", *names]
            yield Layout(delimiter, line, names, below, has_backslashes)
            # Above the header there can only be comments, and titles, which have few cells or a date.
            is_title = names[0].startswith(("#", "sep=")) or any(re.search(r"\d[-/.]\d+[-/.]\d", n) for n in names[1:])
            if sum(map(bool, names)) >= min(3, usual) and not (is_title and index < 3):
                break


def _best(layouts: list[Layout]) -> Layout:
    """A header has several cells, and as many as the rows below it. Of equals, the first."""
    return max(
        layouts,
        key=lambda each: (each.has_names and each.is_regular, each.has_names, each.has_header, each.regularity),
    )
