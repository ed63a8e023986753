"""gensim's file readers. Training reads their files directly; iterating is for other uses."""

import io
import itertools
import os
from collections.abc import Iterator
from typing import Any

from csg._types import PathLike
from csg.corpus import Reading
from csg.corpus.decoding import aligned, decoded
from csg.files.archives import contents

MAX_SENTENCE_LENGTH = 10_000


class LineSentence:
    """A sentence for each line of a path or an open file, with its words divided by whitespace."""

    def __init__(self, source: Any, max_sentence_length: int = MAX_SENTENCE_LENGTH, limit: int | None = None) -> None:
        self.source, self.max_sentence_length, self.limit = source, max_sentence_length, limit

    def __iter__(self) -> Iterator[list[str]]:
        reading = Reading(verbatim=True)
        for line in itertools.islice(self._lines(), self.limit):
            words = reading.normalize(line + "\n").split()
            for first in range(0, len(words), self.max_sentence_length):
                yield words[first : first + self.max_sentence_length]

    def _lines(self) -> Iterator[str]:
        if isinstance(self.source, str | os.PathLike):
            with open(self.source, "rb") as stream:
                yield from _decoded_lines(stream, str(self.source))
        else:
            self.source.seek(0)
            yield from (
                self.source if isinstance(self.source, io.TextIOBase) else _decoded_lines(self.source, "the file")
            )


class Text8Corpus(LineSentence):
    """A file that is one long line of words."""

    def __init__(self, fname: PathLike, max_sentence_length: int = MAX_SENTENCE_LENGTH) -> None:
        super().__init__(fname, max_sentence_length)
        self.fname = fname


def _decoded_lines(stream: io.BufferedIOBase, name: str) -> Iterator[str]:
    for source in contents(stream, name):
        for text, _ in aligned(decoded(source, source.label, "utf-8"), source.label, whole_lines=True):
            yield from text.split("\n")[:-1]


def fastest_source(sentences: Any) -> Any:
    """The path behind a reader that would only hand over the whole file; otherwise `sentences` itself."""
    plain = type(sentences) in (LineSentence, Text8Corpus) and isinstance(sentences.source, str | os.PathLike)
    whole = plain and sentences.limit is None and sentences.max_sentence_length == MAX_SENTENCE_LENGTH
    return sentences.source if whole else sentences
