"""gensim's file readers. Training reads their files directly; iterating is for other uses."""

import io
import itertools
import logging
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from csg._types import PathLike
from csg.compat.gensim.arguments import expanded, whole
from csg.corpus import Corpus
from csg.corpus.decoding import aligned, decoded
from csg.files.archives import TABLE_SUFFIXES, contents, is_hidden
from csg.files.streams import content_suffix

logger = logging.getLogger(__name__)
MAX_SENTENCE_LENGTH = 10_000


class Sentences:
    """Sentences that csg can read faster than by iterating."""

    def as_corpus(self) -> Corpus:
        raise NotImplementedError


class Transformed(Sentences):
    """`obj[corpus]`, as gensim has it."""

    def __init__(self, obj: Any, corpus: Any) -> None:
        self.obj, self.corpus = obj, corpus


class LineSentence(Sentences):
    """A sentence for each line of a path or an open file, with its words divided by whitespace."""

    def __init__(self, source: Any, max_sentence_length: int = MAX_SENTENCE_LENGTH, limit: int | None = None) -> None:
        self.source, self.max_sentence_length, self.limit = source, max_sentence_length, limit

    def _sources(self) -> list[Any]:
        return [expanded(self.source)]

    def __iter__(self) -> Iterator[list[str]]:
        length = whole(self.max_sentence_length)
        for source in self._sources():
            for line in itertools.islice(_lines(source), whole(self.limit)):
                words = line.lstrip("\ufeff").split()
                yield from (words[first : first + length] for first in range(0, len(words), length))

    def as_corpus(self) -> Corpus:
        sources = self._sources()
        is_whole = self.limit is None and self.max_sentence_length == MAX_SENTENCE_LENGTH
        if is_whole and type(self).__iter__ is LineSentence.__iter__ and all(isinstance(s, str) for s in sources):
            return _read(list(map(Path, sources)), any(map(_is_table, sources)))
        return _read(iter(self))


class Text8Corpus(LineSentence):
    """A file that is one long line of words."""

    def __init__(self, fname: PathLike, max_sentence_length: int = MAX_SENTENCE_LENGTH) -> None:
        super().__init__(fname, max_sentence_length)
        self.fname = fname


class PathLineSentences(LineSentence):
    """The same for each file of a folder, in order of name. `limit` is for each file."""

    def __init__(self, source: PathLike, max_sentence_length: int = MAX_SENTENCE_LENGTH, limit: int | None = None):
        super().__init__(source, max_sentence_length, limit)
        if not (path := Path(expanded(source))).exists():
            raise ValueError(f"{source} is neither a file nor a folder")
        paths = [each for each in path.iterdir() if not is_hidden(each.name)] if path.is_dir() else [path]
        self.input_files = sorted(map(str, paths))

    def _sources(self) -> list[Any]:
        return self.input_files


def _lines(source: Any) -> Iterator[str]:
    if isinstance(source, str):
        with open(source, "rb") as stream:
            yield from _decoded_lines(stream, source)
    else:
        source.seek(0)
        yield from source if isinstance(source, io.TextIOBase) else _decoded_lines(source, "the file")


def _decoded_lines(stream: io.BufferedIOBase, name: str) -> Iterator[str]:
    for source in contents(stream, name):
        for text, _ in aligned(decoded(source, source.label, "utf-8"), source.label, whole_lines=True):
            yield from text.split("\n")[:-1]


def _is_table(source: Any) -> bool:
    """gensim takes every file for lines of words. Only one that is named as a table is not."""
    return isinstance(source, str | os.PathLike) and content_suffix(source) in TABLE_SUFFIXES


def _read(source: Any, is_table: bool = False) -> Corpus:
    return Corpus(source, tokenizer="whitespace", verbatim=not is_table, nfc=False, padding=None, progress=False)


def read_corpus(sentences: Any, corpus_file: PathLike | None = None) -> Corpus:
    if (sentences is None) == (corpus_file is None) or not isinstance(corpus_file, str | os.PathLike | None):
        raise TypeError("give either an iterable of sentences, or a path as corpus_file")
    if isinstance(sentences, Sentences):
        return sentences.as_corpus()
    if isinstance(sentences, list | tuple) and sentences and isinstance(sentences[0], str):
        logger.warning("the sentences are strings, which csg splits at whitespace; gensim would train on their letters")
    source = expanded(corpus_file if sentences is None else sentences)
    return _read(source, _is_table(source))
