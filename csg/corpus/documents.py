"""Reading documents as a corpus was read, with one sentence for each, even if it is empty."""

from collections.abc import Iterable, Iterator, Sized
from dataclasses import replace
from typing import Any

import numpy as np

from csg.corpus import prose
from csg.corpus.encoded import Encoded
from csg.corpus.phrases import Phrases, joined
from csg.corpus.reader import Reader
from csg.corpus.spool import MEMORY
from csg.corpus.tokenizers import Reading

BATCH_SIZE = 2**21  # characters
TOKEN_SIZE = 4  # the characters that a token of a list counts for


def read_documents(documents: Iterable[Any], reading: Reading, threads: int) -> Iterator[Encoded]:
    """Each document is a str or a list of tokens. They come a batch at a time, each with its own ids."""
    batch: list[Any] = []
    first = size = 0
    for document in documents:
        is_text = isinstance(document, str)
        if batch and (size > BATCH_SIZE or is_text != isinstance(batch[0], str)):
            yield _read(batch, first, reading, threads)
            batch, first, size = [], first + len(batch), 0
        batch.append(document[:] if type(document) is list else document)
        size += 8 + (len(document) if isinstance(document, Sized) else 250) * (1 if is_text else TOKEN_SIZE)
    if batch:
        yield _read(batch, first, reading, threads)


def _encoded(batch: list[Any], first: int, reading: Reading, threads: int) -> Encoded:
    reader = Reader(reading, -1, threads, keeps_empty=True)
    return Encoded(
        np.asarray(reader.documents(batch, first)), *reader.encoder.keys(), threads, MEMORY, keeps_empty=True
    )


def _read(batch: list[Any], first: int, reading: Reading, threads: int) -> Encoded:
    if isinstance(batch[0], str):
        text = _encoded(batch, first, reading, threads)
        text = prose.stripped(text) if reading.tokenizer == "prose" else text
    else:
        text = _encoded(batch, first, replace(reading, lowercase=False), threads)
        if reading.lowercase:  # once for each distinct token
            lowered = _encoded([text.words_at(np.arange(len(text.offsets) - 1))], first, reading, threads)
            text = replace(lowered, ids=lowered.ids[text.ids])  # END is -1, and so picks the END of that one sentence
    for joiner in reading.phrases.joiners if isinstance(reading.phrases, Phrases) else ():
        text = joined(text, joiner)
    return text
