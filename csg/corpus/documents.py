"""Reading documents as a corpus was read, with one sentence for each, even if it is empty."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from csg.corpus import prose
from csg.corpus.encoded import Encoded
from csg.corpus.phrases import Phrases, joined
from csg.corpus.reader import Reader
from csg.corpus.spool import MEMORY
from csg.corpus.tokenizers import Reading

BATCH_SIZE = 2**21  # characters, or tokens of lists


def read_documents(documents: Iterable[Any], reading: Reading, threads: int) -> Iterator[Encoded]:
    """Each document is a str or a list of tokens. They come a batch at a time, each with its own ids."""
    batch: list[Any] = []
    first = size = 0
    for document in documents:
        if batch and (size > BATCH_SIZE or isinstance(document, str) != isinstance(batch[0], str)):
            yield _read(batch, first, reading, threads)
            batch, first, size = [], first + len(batch), 0
        batch.append(document[:] if type(document) is list else document)
        size += len(document) + 8 if isinstance(document, str | list) else 1000
    if batch:
        yield _read(batch, first, reading, threads)


def _read(batch: list[Any], first: int, reading: Reading, threads: int) -> Encoded:
    reader = Reader(reading, -1, threads, keeps_empty=True)
    ids = reader.documents(batch, first)
    text = Encoded(np.asarray(ids), *reader.encoder.keys(), threads, MEMORY, keeps_empty=True)
    if reading.tokenizer == "prose" and reader.has_text:
        text = prose.stripped(text)
    for joiner in reading.phrases.joiners if isinstance(reading.phrases, Phrases) else ():
        text = joined(text, joiner)
    return text
