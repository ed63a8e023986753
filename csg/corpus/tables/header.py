"""Telling a CSV or TSV table from plain text by its first rows, and finding its header."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import fmean

from csg.corpus.tables.cells import DEFAULT_COLUMN, find_column, no_column
from csg.corpus.tokenizers import Reading

SAMPLE = 2**16  # characters, which is under the csv module's limit for a cell
MAX_TITLE_ROWS = 20
_SAMPLE_ROWS = 100
_DELIMITERS = "\t,;|"
_TSV = (".tsv", ".tab")
_PROSE_WORDS = 4  # the mean in a column of sentences; names of items and labels have fewer
_NAME = r'"?(?:[^\s,;|"]{1,40}(?: [^\s,;|"]{1,40}){0,2})?"?'
_HEADER_LINE = re.compile(rf"{_NAME}(?:[\t,;|] ?{_NAME})+\n")


@dataclass(frozen=True)
class Layout:
    delimiter: str
    skipped_lines: int  # the title and the header
    names: list[str]  # or the first row's cells
    rows: list[list[str]]  # the first few below

    def cells(self, column: int) -> list[str]:
        return [row[column] for row in self.rows if column < len(row) and row[column].strip()]

    def words(self, column: int) -> float:
        """The mean number in a cell. Scripts without spaces have about one to every few letters."""
        cells = self.cells(column) or [""]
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
    def has_ids(self) -> bool:
        """Whether a column of whole numbers stands under a name."""
        return any(not name.isdigit() and "".join(self.cells(at)).isdigit() for at, name in enumerate(self.names))

    @property
    def prose_columns(self) -> list[int]:
        return [column for column in range(len(self.names)) if self.words(column) >= _PROSE_WORDS]

    @property
    def has_header(self) -> bool:
        """Whether short names stand above a column of sentences."""
        are_names = all(len(name.split()) <= 3 and not name.strip().isdigit() for name in self.names)
        return are_names and any(self.words(c) > 2 * len(self.names[c].split()) for c in self.prose_columns)


def find_layout(sample: str, label: str, suffix: str, reading: Reading) -> tuple[Layout, int] | None:
    """The table's layout and the place of its text, or None for plain lines. A table without it is an error."""
    column, is_named = reading.column, suffix == ".csv" or suffix in _TSV
    if not is_named and column is None and not _HEADER_LINE.match(sample[:2000]):
        return None
    layouts = list(_layouts(sample, "\t" + _DELIMITERS[1:] if suffix in _TSV else ",\t;|"))
    if not layouts:
        return None
    best = _best(layouts)
    if isinstance(column, int) or (column and column.isdecimal() and column not in best.names):
        if int(column) >= len(best.names):
            raise no_column(label, best.names, column)
        return Layout(best.delimiter, best.skipped_lines - (not best.has_header), best.names, best.rows), int(column)
    holding = [layout for layout in layouts if find_column(layout.names, column) is not None]
    if holding:
        layout = _best(holding)
        place = find_column(layout.names, column) or 0
        if column is not None:
            return layout, place
        # Any list of tokens or items may hold the word "text".
        is_table = (
            (is_named or layout.is_regular) and layout.regularity > 0.5 and (layout.words(place) != 1 or layout.has_ids)
        )
        if reading.separator is None and (is_table or (suffix == ".csv" and (layout.is_regular or layout == best))):
            return layout, place
        if is_table and layout.has_header:
            raise ValueError(
                f'{label} is a table with a column "{DEFAULT_COLUMN}", and separator= would make each cell a token; '
                f'leave it out, or if it divides the items in a cell, add column="{DEFAULT_COLUMN}" (--column)'
            )
    if (column is not None and (is_named or best.is_regular)) or _must_be_a_table(best, suffix, reading):
        more = "; or if it has no header, give the column's number, from 0" * (not best.has_header)
        if suffix not in _TSV and reading.separator is None:
            more += f'; if each row is a basket of items, use separator="{best.delimiter}" (--separator)'
        raise no_column(label, best.names, column, more + "; or for plain lines, verbatim=True" * (suffix != ".csv"))
    return None


def _must_be_a_table(layout: Layout, suffix: str, reading: Reading) -> bool:
    """Whether reading these rows as plain lines would train on ids and labels, or on whole sentences as tokens."""
    if callable(reading.tokenizer):  # which may be there to take the line apart
        return False
    if layout.is_regular and layout.has_header:
        return True
    if reading.separator is not None:
        return False
    if suffix == ".csv":
        return reading.tokenizer == "whitespace" or layout.is_regular
    return suffix in _TSV and layout.is_regular and 0 < len(layout.prose_columns) < len(layout.names)


def _layouts(sample: str, delimiters: str) -> Iterator[Layout]:
    """Each way to read the sample: a delimiter, and one of the first rows as the header."""
    lines = re.findall("[^\n]*\n|[^\n]+", sample[:SAMPLE])
    for delimiter in delimiters:
        if delimiter in sample[:SAMPLE] or delimiter == delimiters[0]:
            reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
            rows = [(row, reader.line_num) for row, _ in zip(reader, range(_SAMPLE_ROWS), strict=False) if any(row)]
            # The last row of a sample may be cut.
            cells = [row for row, _ in rows[: max(2, len(rows) - (len(sample) >= SAMPLE))]]
            for index, (names, line) in enumerate(rows[:MAX_TITLE_ROWS]):
                yield Layout(delimiter, line, names, cells[index + 1 :])
                # Only a title, which has one or two cells, or a comment can stand above the header.
                usual = Counter(map(len, cells)).most_common(1)[0][0]
                if sum(map(bool, names)) >= min(3, usual) and not names[0].startswith(("#", "sep=")):
                    break


def _best(layouts: list[Layout]) -> Layout:
    """A header has several cells, and as many as the rows below it. Of equals, the first."""
    return max(
        layouts,
        key=lambda each: (each.has_names and each.is_regular, each.has_names, each.has_header, each.regularity),
    )
