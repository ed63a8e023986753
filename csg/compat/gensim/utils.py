"""gensim.utils, as far as word-vector scripts use it."""

import re
import unicodedata
from collections.abc import Iterable, Iterator

from csg._types import PathLike
from csg.compat.gensim.arguments import expanded
from csg.files.saving import replacing
from csg.files.streams import create

RULE_DEFAULT, RULE_DISCARD, RULE_KEEP = 0, 1, 2  # what a trim_rule returns
_LETTERS = re.compile(r"[^\W\d]+")


def to_unicode(text: str | bytes, encoding: str = "utf8", errors: str = "strict") -> str:
    return text if isinstance(text, str) else str(text, encoding, errors)


def deaccent(text: str | bytes) -> str:
    bare = (each for each in unicodedata.normalize("NFD", to_unicode(text)) if unicodedata.category(each) != "Mn")
    return unicodedata.normalize("NFC", "".join(bare))


def tokenize(
    text: str | bytes,
    lowercase: bool = False,
    deacc: bool = False,
    encoding: str = "utf8",
    errors: str = "strict",
    to_lower: bool = False,
    lower: bool = False,
) -> Iterator[str]:
    """The runs of letters and underscores."""
    text = to_unicode(text, encoding, errors)
    text = text.lower() if lowercase or to_lower or lower else text
    return iter(_LETTERS.findall(deaccent(text) if deacc else text))


def simple_preprocess(doc: str | bytes, deacc: bool = False, min_len: int = 2, max_len: int = 15) -> list[str]:
    """Those runs in lower case, if their length is in range and they do not start with an underscore."""
    tokens = tokenize(doc, True, deacc, errors="ignore")
    return [token for token in tokens if min_len <= len(token) <= max_len and token[0] != "_"]


def save_as_line_sentence(corpus: Iterable[Iterable[str]], filename: PathLike) -> None:
    with replacing(expanded(filename)) as scratch, create(scratch) as stream:
        stream.writelines(f"{' '.join(sentence)}\n".encode() for sentence in corpus)
