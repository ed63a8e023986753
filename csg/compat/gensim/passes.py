"""gensim goes through a corpus for each epoch, and so trains on any change in it. csg reads it again only then."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from csg._types import PathLike
from csg.compat.gensim.sentences import LineSentence, Transformed, read_corpus
from csg.corpus import Corpus

COMPARED_SENTENCES = 100


def _innermost(sentences: Any) -> Any:
    return _innermost(sentences.corpus) if isinstance(sentences, Transformed) else sentences


def _transformed_like(sentences: Any, rows: Any) -> Any:
    return sentences.obj[_transformed_like(sentences.corpus, rows)] if isinstance(sentences, Transformed) else rows


def _copy(row: Any) -> Any:
    return list(row) if isinstance(row, list | Iterator) or hasattr(row, "__array__") else row


class Passes:
    corpus: Corpus
    """The latest pass that was read."""

    def __init__(self, sentences: Any, corpus_file: PathLike | None, has_callbacks: bool = False) -> None:
        self._sentences, self._corpus_file, source = sentences, corpus_file, _innermost(sentences)
        self._head: list[Any] | None = None
        is_file = getattr(type(source), "__iter__", None) is LineSentence.__iter__
        is_fixed = is_file or isinstance(source, Sequence | Iterator | Corpus) or hasattr(source, "__array__")
        is_editable = has_callbacks and isinstance(source, list)
        self.may_change = corpus_file is None and isinstance(source, Iterable) and (is_editable or not is_fixed)

    def advance(self) -> bool:
        """Start the next pass, and return whether it was read: it is not if it begins as the last did, or is empty."""
        sentences, head = self._sentences, []
        if self.may_change:
            rest = iter(source := _innermost(sentences))
            head = list(map(_copy, itertools.islice(rest, COMPARED_SENTENCES)))
            sentences = _transformed_like(sentences, itertools.chain(head, rest))
            head = [head, list(map(id, source))] if isinstance(source, list) else head  # which shows any new order
        if self._head is not None and head in ([], self._head):
            return False
        self.corpus, self._head = read_corpus(sentences, self._corpus_file), head
        return True
