"""Writing word2vec text and binary, GloVe, and the Embedding Projector's pair of files."""

import codecs
import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from csg._types import Floats, PathLike, Word
from csg._validation import checked
from csg.files.saving import replacing
from csg.files.streams import content_suffix, create, is_compressed
from csg.vectors.arguments import check_finite
from csg.vectors.formats.projector import labels_path
from csg.vectors.formats.reading import SAMPLE_LINES
from csg.vectors.formats.text import lacks_words

FORMATS = ("native", "text", "binary", "glove", "projector", "fasttext")
BY_SUFFIX = {".safetensors": "native", ".txt": "text", ".vec": "text", ".bin": "binary", ".tsv": "projector"}
_BLOCK_FLOATS = 2**17


def choose_format(path: PathLike, format: str | None) -> str:
    if format is None and content_suffix(path) not in BY_SUFFIX:
        raise ValueError(f"{path}: end the name in {', '.join(BY_SUFFIX)}, or give a format: {', '.join(FORMATS)}")
    chosen: str = checked("format", format or BY_SUFFIX[content_suffix(path)], str, choices=FORMATS)
    if chosen in ("native", "projector") and is_compressed(path):
        raise ValueError(f"{path}: the {chosen} format cannot be compressed")
    return chosen


def write(path: PathLike, format: str, words: Sequence[Word], matrix: Floats, whitespace: str | None) -> None:
    # The Projector's labels may hold inner spaces.
    keys = _keys(words, re.compile(r"[\t-\r\0]|^ +$" if format == "projector" else r"[\t-\r\0 ]"), whitespace)
    if format in ("glove", "projector"):
        if not keys or (format == "glove" and lacks_words(keys[:SAMPLE_LINES])):
            why = "words that look like its numbers" if keys else "no words"
            raise ValueError(f'the {format} format has no header, so it cannot hold {why}; use format="text"')
        if keys[0].startswith(codecs.BOM_UTF8):  # which a reader drops
            keys[0] = codecs.BOM_UTF8 + keys[0]
    with replacing(path) as scratch, create(scratch) as stream:
        if format in ("text", "binary"):
            stream.write(b"%d %d\n" % matrix.shape)
        for first in range(0, len(keys), step := _BLOCK_FLOATS // matrix.shape[1] + 1):
            block_keys, block = keys[first : first + step], matrix[first : first + step]
            check_finite(words[first : first + step], block)
            if format == "projector":
                stream.write(b"\n".join([*_printed(block, b"\t"), b""]))
                continue
            rows = map(np.ndarray.tobytes, block) if format == "binary" else _printed(block, b" ")
            stream.write(b"".join([b"%b %b\n" % record for record in zip(block_keys, rows, strict=True)]))
        if format == "projector":
            with replacing(labels_path(path)) as labels:
                labels.write_bytes(b"\n".join([*keys, b""]))


def _keys(words: Sequence[Word], forbidden: re.Pattern[str], whitespace: str | None) -> list[bytes]:
    keys = list(map(str, words))
    if whitespace is not None:
        keys = [forbidden.sub(lambda _: whitespace, key) for key in keys]
    for key in keys:
        if not key or forbidden.search(key):
            raise ValueError(
                f'this format cannot hold the word {key!r}; replace whitespace with whitespace="_" (--whitespace), '
                "or save as .safetensors"
            )
    if len(set(keys)) != len(keys):
        raise ValueError(
            f"two words would both be written as {Counter(keys).most_common(1)[0][0]!r}; save as .safetensors"
        )
    return [key.encode() for key in keys]


def _printed(block: Floats, divider: bytes) -> list[bytes]:
    """Each row, in the fewest digits that read back to the same float32."""
    import orjson

    return orjson.dumps(block, option=orjson.OPT_SERIALIZE_NUMPY)[2:-2].replace(b",", divider).split(b"]%b[" % divider)
