"""The Embedding Projector's pair of files: numbers between tabs, and their words in a second file."""

import codecs
from collections.abc import Iterable, Iterator
from pathlib import Path

from csg._types import PathLike
from csg.vectors.formats.rows import Rows
from csg.vectors.formats.text import read_text


def labels_path(path: PathLike) -> Path:
    return Path(path).with_name(f"{Path(path).stem}_metadata.tsv")


def read_projector(rows: Rows, blocks: Iterable[bytes], labels: Path) -> None:
    lines = labels.read_bytes().removeprefix(codecs.BOM_UTF8).splitlines()
    while lines and not lines[-1]:
        lines.pop()
    # Several columns have a header, and one has none.
    words = lines
    if lines and len(names := lines[0].lower().split(b"\t")) > 1:
        column = next((at for at, name in enumerate(names) if name in (b"word", b"token", b"name")), 0)
        words = [b"".join(line.split(b"\t")[column : column + 1]) for line in lines[1:]]
    read_text(rows, _with_stand_ins(blocks), 1)
    if len(words) < len(rows.keys) or (len(words) > len(rows.keys) and not rows.is_full):
        raise ValueError(f"{rows.path} holds {len(rows.keys):,} vectors, but {labels} holds {len(words):,} words")
    rows.keys = words[: len(rows.keys)]


def _with_stand_ins(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """A word at the start of each line that is not blank."""
    is_new_line = True
    for block in blocks:
        lines = block.splitlines(keepends=True)
        yield b"".join(b"w " * bool((index or is_new_line) and line.strip()) + line for index, line in enumerate(lines))
        is_new_line = block.endswith((b"\n", b"\r"))
