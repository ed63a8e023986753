"""How text is cut into tokens."""

import codecs
import csv
import pickle
import re
import sys
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from csg._types import Array, Word
from csg._validation import check_fields, setting, setting_names
from csg.corpus.phrases import Phrases

LineTokenizer = Callable[[str], Iterable[Word]]
TOKENIZERS = ("auto", "prose", "whitespace", "words", "chinese")
_INVISIBLE = "\xad\u2060\ufeff"  # the soft hyphen, and the word joiner new and old
_JOINERS = "\u200c\u200d"
# Joiners shape the letters of Arabic, Indic and Mongolian script, and join emoji. Anywhere else they are litter.
_SHAPED = "\u0590-\u1dff\ua800-\uabff\ufb1d-\ufefc"
_EMOJI = "\u2190-\u2bff\ufe0f\U0001f000-\U0001faff"
# What may stand around one of them, for it to be dropped. A pattern that starts with a literal is searched fastest.
_LITTER_INSIDE_TOKENS = f"(?<=\\S.)(?<![{_SHAPED}{_EMOJI}][{_JOINERS}])(?=\\S)"
_LITTER = f"(?<![{_SHAPED}][{_JOINERS}])"
_WIKI_MARKUP = re.compile(r"""<(?<![^\n\ufeff]<)(?:doc id="[^\n]*"|/doc)>[ \t]*(?=\n)""")


@dataclass(frozen=True)
class Reading:
    """How a corpus is read. A model keeps these, to read further text the same way.

    Once it is read, a tokenizer of "auto" becomes the one that was chosen, and `phrases=True` those that were learnt.
    """

    encoding: str = setting("utf-8", str, "the encoding of text files")
    lowercase: bool = setting(False, bool, "fold every token to lower case")
    tokenizer: str | LineTokenizer = setting(
        "auto", str, "how a line is split; auto is prose or whitespace", choices=TOKENIZERS, or_callable=True
    )
    separator: str | None = setting(None, str, "split lines here instead, for items that hold spaces")
    column: str | int | None = setting(
        None,
        str,
        'the column of a table that holds the text, by default "text"; a number if there is no header',
        or_int=True,
    )
    errors: str = setting("strict", str, "for bytes that do not decode, as in Python's open: replace or ignore")
    verbatim: bool = setting(False, bool, "take every file for plain lines, and keep markup and invisible characters")
    phrases: bool | Phrases = setting(False, bool, "join collocations, such as new_york", or_type=Phrases)
    nfc: bool = setting(True, bool, "compose letters and their accents, as in Unicode's NFC")

    def __post_init__(self) -> None:
        if isinstance(self.phrases, dict):  # as from `dataclasses.asdict`
            object.__setattr__(self, "phrases", Phrases(**self.phrases))
        check_fields(self)
        try:
            "".encode(self.encoding)
        except LookupError:
            raise ValueError(f"encoding={self.encoding!r} is not a text encoding that Python knows") from None
        try:
            codecs.lookup_error(self.errors)
        except LookupError:
            raise ValueError(f'errors={self.errors!r} is not known; choose "strict", "replace" or "ignore"') from None
        if self.verbatim and self.column is not None:
            raise ValueError("verbatim takes every file for plain lines, so it cannot be combined with a column")
        object.__setattr__(self, "encoding", codecs.lookup(self.encoding).name)
        if self.separator is not None and (
            self.tokenizer not in ("auto", "whitespace") or self.separator in ("", "\n", "\r", '"')
        ):
            raise ValueError("separator must be some text inside a line, and cannot be combined with a tokenizer")

    def to_json(self) -> dict[str, Any]:
        """A file holds no code, so a callable tokenizer is saved as null."""
        values = {name: getattr(self, name) for name in setting_names(Reading)}
        values |= {"phrases": {"passes": self.phrases.passes}} if isinstance(self.phrases, Phrases) else {}
        return values | {"tokenizer": None} if callable(self.tokenizer) else values

    def for_pickling(self) -> "Reading":
        """As from a file, if the tokenizer is a lambda or the like."""
        try:
            pickle.dumps(self.tokenizer)
        except (pickle.PicklingError, AttributeError, TypeError):
            return replace(self, tokenizer=_unsaved_tokenizer)
        return self

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> "Reading":
        return cls(**{**values, "tokenizer": values["tokenizer"] or _unsaved_tokenizer})

    @property
    def splits_at_whitespace(self) -> bool:
        return self.tokenizer in ("auto", "prose", "whitespace")

    @property
    def may_be_prose(self) -> bool:
        """Whether the text is to decide."""
        return self.tokenizer == "auto" and self.separator is None and not self.verbatim

    def line_tokenizer(self) -> LineTokenizer | None:
        """The function for each line, or None if whole blocks go to the Cython splitter."""
        if self.separator is not None:
            return self._split_items
        return self.tokenizer if callable(self.tokenizer) else None

    def _split_items(self, line: str) -> list[str]:
        assert self.separator
        separator = self.lower(self.separator) if self.lowercase else self.separator
        if '"' in line and len(separator) == 1:
            items = next(csv.reader([line.strip()], delimiter=separator, skipinitialspace=True, strict=True))
        else:
            items = line.split(separator)
        return [" ".join(words) for words in map(str.split, items) if words]

    def lower(self, text: str) -> str:
        """Python leaves the dot of a Turkish capital I on the small one, which has its own."""
        return text.lower() if self.verbatim or text.isascii() else text.lower().replace("i\u0307", "i")

    def normalize(self, text: str) -> str:
        """Whole lines with no markup or invisible characters, in lower case if asked for, and in NFC.

        Files that were joined have a byte order mark at the start of any line.
        """
        if not self.verbatim and "<" in text and ("<doc " in text or "</doc>" in text):
            text = _WIKI_MARKUP.sub("", text)
        if self.lowercase:
            text = self.lower(text)
        if text.isascii():
            return text
        for character in "" if self.verbatim else _INVISIBLE + _JOINERS:
            if character in text:
                place = _LITTER if self.tokenizer in ("words", "chinese") else _LITTER_INSIDE_TOKENS
                text = re.sub(character + place, "", text)
        # By line, because one doubtful character sends all of a string down the slow path.
        lines = [line.lstrip("\ufeff") for line in text.split("\n")]
        return "\n".join([unicodedata.normalize("NFC", line) for line in lines] if self.nfc else lines)


def _unsaved_tokenizer(line: str) -> list[str]:
    raise ValueError(
        "this model's tokenizer was a function, which a file cannot hold; pass lists of tokens, "
        "or to train, csg.Corpus(..., tokenizer=)"
    )


@cache
def gap_characters(keep_punctuation: bool, verbatim: bool) -> Array:
    """For each code point, whether it lies between words."""
    table = np.zeros(sys.maxunicode + 1, np.uint8)
    if keep_punctuation:
        table[:0x3001] = 1  # the last space is U+3000
        for run in np.arange(0x3001, dtype=np.uint32).tobytes().decode("utf-32").split():
            table[ord(run[0]) : ord(run[-1]) + 1] = 0
    else:
        # Marks hold Indic and Arabic words together, and the joiners Persian ones. Planes 2 and 3 are all Han.
        table[:0x20000] = [unicodedata.category(chr(code))[0] not in "LMN" for code in range(0x20000)]
        table[0x40000:] = 1
        table[[ord("_"), 0x200C]] = 0
        table[0x200D] = verbatim
        table[0xFE00:0xFE10] = 1  # the marks that ask for an emoji's picture
    return table


def segment_chinese(text: str) -> str:
    """`text` with spaces between its words."""
    try:
        import rjieba
    except ImportError as error:
        raise ImportError('tokenizer="chinese" needs rjieba: install csg with its [chinese] extra') from error
    return "\n".join([" ".join(rjieba.cut(line)) for line in text.split("\n")])
