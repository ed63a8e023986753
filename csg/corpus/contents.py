"""What a file holds for a corpus: plain text, or a column of a table."""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

from csg.corpus.decoding import Block, aligned, decoded
from csg.corpus.tables import cells, delimited, header, json_lines, parquet
from csg.corpus.tokenizers import Reading
from csg.files.streams import Source


@dataclass(frozen=True)
class Content:
    batches: Iterator[cells.Batch]
    place: str  # what the batches' numbers count, such as "a.csv, row"
    is_plain: bool = False


def plain_content(blocks: Iterator[Block], label: str, reading: Reading) -> Content:
    return Content(aligned(blocks, label, reading.line_tokenizer() is not None), f"{label}, line", True)


def content_of(stream: Source | io.TextIOBase, label: str, suffix: str, reading: Reading) -> Content:
    if isinstance(stream, Source):
        if parquet.is_parquet(stream):
            return _column(parquet.read_column(stream, reading), f"{label}, row")
        if stream.start[4:10] == b'\0\0\0\0{"':
            raise ValueError(f"{label} is a safetensors file, not text; open a saved corpus with csg.Corpus.load")
    blocks = decoded(stream, label, reading.encoding, reading.errors)
    if reading.verbatim or _takes_lines_apart(reading):
        return plain_content(blocks, label, reading)
    sample = ""
    for text, _ in blocks:
        if len(sample := sample + text) >= header.SAMPLE:
            break
    sample = sample.lstrip("\ufeff")
    blocks = chain([(sample, 1)] if sample else [], blocks)
    if json_lines.is_json(sample, suffix):
        return _column(json_lines.read_column(aligned(blocks, label, True), label, reading.column), f"{label}, line")
    if found := header.find_layout(sample, label, suffix, reading):
        return _column(delimited.read_column(aligned(blocks, label, True), label, *found), f"{label}, row")
    check_not_printed(sample, label, reading)
    return plain_content(blocks, label, reading)


def _column(batches: Iterator[cells.Batch], place: str) -> Content:
    return Content(cells.with_lists_parsed(batches, place), place)


def _takes_lines_apart(reading: Reading) -> bool:
    """A tokenizer function that fails on plain text was written for a table's whole lines, as `json.loads` is."""
    if not callable(reading.tokenizer) or reading.column is not None:
        return False
    try:
        list(reading.tokenizer("1 2"))
    except Exception:
        return True
    return False


def check_not_printed(sample: str, label: str, reading: Reading) -> None:
    """Brackets and quotes would stick to the tokens of lines that are printed lists or records."""
    if reading.verbatim or not reading.splits_at_whitespace or sample[:100].lstrip()[:1] not in ("[", "{"):
        return
    if cells.are_printed_lists(sample):
        raise ValueError(
            f"{label}: each line is a printed list, so brackets and quotes would be trained; pass the lists "
            "themselves, join their tokens with spaces, or use tokenizer=ast.literal_eval"
        )
    if json_lines.starts_like_json(sample):
        raise ValueError(f"{label}: each line is a JSON record; pass the records' text, or the path of their file")
