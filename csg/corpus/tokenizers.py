"""How text is cut into tokens."""

import codecs
import csv
import re
import sys
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from csg._types import Array, Word
from csg._validation import check_fields, setting, setting_names

LineTokenizer = Callable[[str], Iterable[Word]]
_UNSPACED = re.compile("[\u3040-\u30ff\u3400-\u9fff\U00020000-\U000323af]")


@dataclass(frozen=True)
class Reading:
    """How a corpus is read. A model keeps these, to read further text the same way."""

    encoding: str = setting("utf-8", str, "the encoding of text files")
    lowercase: bool = setting(False, bool, "fold every token to lower case")
    tokenizer: str | LineTokenizer = setting(
        "whitespace", str, "how a line is split", choices=("whitespace", "words", "chinese"), or_callable=True
    )
    separator: str | None = setting(None, str, "split lines here instead, for items that hold spaces")

    def __post_init__(self) -> None:
        check_fields(self)
        try:
            "".encode(self.encoding)
        except LookupError:
            raise ValueError(f"encoding={self.encoding!r} is not a text encoding that Python knows") from None
        object.__setattr__(self, "encoding", codecs.lookup(self.encoding).name)
        if self.separator is not None and (self.tokenizer != "whitespace" or self.separator in ("", "\n", "\r", '"')):
            raise ValueError("separator must be some text inside a line, and cannot be combined with a tokenizer")

    def to_json(self) -> dict[str, Any]:
        """A file holds no code, so a callable tokenizer is saved as null."""
        values = {name: getattr(self, name) for name in setting_names(self)}
        return values | {"tokenizer": None} if callable(self.tokenizer) else values

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> "Reading":
        return cls(**{**values, "tokenizer": values["tokenizer"] or _unsaved_tokenizer})

    def line_tokenizer(self) -> LineTokenizer | None:
        """The function for each line, or None if whole blocks go to the Cython splitter."""
        if self.separator is not None:
            return self._split_items
        return self.tokenizer if callable(self.tokenizer) else None

    def _split_items(self, line: str) -> list[str]:
        assert self.separator
        separator = self.separator.lower() if self.lowercase else self.separator
        if '"' in line and len(separator) == 1:
            items = next(csv.reader([line.strip()], delimiter=separator, skipinitialspace=True, strict=True))
        else:
            items = line.split(separator)
        return [" ".join(words) for words in map(str.split, items) if words]

    def normalize(self, text: str) -> str:
        """Lower case if asked for, NFC, and no byte order marks, which joined files have at any line's start."""
        if self.lowercase:
            text = text.lower()
        if text.isascii():
            return text
        # By line, because one doubtful character sends all of a string down the slow path.
        return "\n".join([unicodedata.normalize("NFC", line.lstrip("\ufeff")) for line in text.split("\n")])


def _unsaved_tokenizer(line: str) -> list[str]:
    raise ValueError(
        "this model's tokenizer was a function, which a file cannot hold; pass csg.Corpus(..., tokenizer=)"
    )


@cache
def word_characters(keep_punctuation: bool) -> Array:
    """For each code point, whether it is part of a word."""
    table = np.full(sys.maxunicode + 1, keep_punctuation, np.uint8)
    if keep_punctuation:
        table[[code for code in range(0x3001) if chr(code).isspace()]] = 0
    else:
        # Marks hold Indic and Arabic words together, and the joiners Persian ones. Planes 2 and 3 are all Han.
        table[:0x20000] = [unicodedata.category(chr(code))[0] in "LMN" for code in range(0x20000)]
        table[0x20000:0x40000] = table[[ord("_"), 0x200C]] = 1
        table[0xFE00:0xFE10] = 0  # the marks that ask for an emoji's picture
    return table


def segment_chinese(text: str) -> str:
    """`text` with spaces between its words."""
    try:
        import rjieba
    except ImportError as error:
        raise ImportError('tokenizer="chinese" needs rjieba: install csg with its [chinese] extra') from error
    return "\n".join([" ".join(rjieba.cut(line)) for line in text.split("\n")])


class SpacingCheck:
    """Notices Chinese or Japanese that has no spaces between its words, from samples of the text."""

    def __init__(self) -> None:
        self.characters = self.unspaced = self.tokens = 0

    def sample(self, text: str) -> None:
        step = max(1024, len(text) // 16)
        for start in range(0, len(text), step):
            piece = text[start : start + 1024]
            self.characters += len(piece)
            if not piece.isascii():
                lengths = [len(_UNSPACED.findall(token)) for token in piece.split()]
                self.unspaced += sum(lengths)
                self.tokens += len(lengths) - lengths.count(0)

    def check(self, place: str) -> None:
        if self.unspaced > 0.25 * self.characters and self.unspaced > 4.5 * self.tokens:
            raise ValueError(
                f"{place}: the text has no spaces between its words, so whole clauses would become tokens; "
                'use tokenizer="chinese" (or tokenizer=str.split if these are the tokens that you want)'
            )
