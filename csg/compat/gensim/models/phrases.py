"""gensim's Phrases. csg counts the candidates, and joins them for training. Any function may score them."""

import inspect
import itertools
import logging
import math
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, Self

import numpy as np

from csg.compat.gensim.arguments import whole
from csg.compat.gensim.saving import Contents, SaveLoad
from csg.compat.gensim.sentences import Transformed, read_corpus
from csg.corpus import Corpus, collocations
from csg.corpus import phrases as native
from csg.files.native import TensorFile, json_tensor

logger = logging.getLogger(__name__)
Scorer = Callable[..., float]
Candidate = tuple[str, float] | tuple[None, None]

ENGLISH_CONNECTOR_WORDS = frozenset(
    ["a", "an", "and", "at", "by", "for", "from", "in", "of", "on", "or", "the", "to", "with", "without"]
)


def original_scorer(
    worda_count: int, wordb_count: int, bigram_count: int, len_vocab: int, min_count: int, corpus_word_count: int
) -> float:
    if not worda_count or not wordb_count:
        return -math.inf
    return float(collocations.mikolov(bigram_count, worda_count, wordb_count, min_count, len_vocab))


def npmi_scorer(
    worda_count: int, wordb_count: int, bigram_count: int, len_vocab: int, min_count: int, corpus_word_count: int
) -> float:
    if bigram_count < min_count or not worda_count or not wordb_count:
        return -math.inf
    return float(collocations.npmi(bigram_count, worda_count, wordb_count, corpus_word_count))


_SCORERS: dict[str, Scorer] = {"default": original_scorer, "npmi": npmi_scorer}


def _is_scorer(function: Any) -> bool:
    wanted = inspect.signature(original_scorer).parameters.keys()
    return callable(function) and wanted <= inspect.signature(function).parameters.keys()


def _scorer_named(name: str) -> Scorer:
    """A file holds only a scorer's name, which imports nothing."""
    module, _, attribute = name.rpartition(":")
    function: Any = _SCORERS.get(name) or vars(sys.modules.get(module, math)).get(attribute)
    if not (inspect.isfunction(function) and _is_scorer(function)):
        raise ImportError(f"these phrases are scored by {name}; define or import that function before loading them")
    return function


class _Joining(SaveLoad):
    KINDS = ("phrases",)
    min_count: int
    threshold: float
    delimiter: str
    scoring: Scorer
    connector_words: frozenset[str]

    def score_candidate(self, word_a: str, word_b: str, in_between: list[str]) -> Candidate:
        """The phrase and its score, if that passes the threshold."""
        raise NotImplementedError

    def _possible(self) -> Iterable[str]:
        """Every phrase that `score_candidate` might pass."""
        raise NotImplementedError

    def analyze_sentence(self, sentence: Iterable[str]) -> Iterator[tuple[str, float | None]]:
        """Each token or phrase, from left to right, with a phrase's score."""
        tokens, connectors, start = list(sentence), self.connector_words, 0
        for first, last in itertools.pairwise([i for i, token in enumerate(tokens) if token not in connectors]):
            if first >= start:
                phrase, score = self.score_candidate(tokens[first], tokens[last], tokens[first + 1 : last])
                if phrase is not None:
                    yield from zip(tokens[start:first], itertools.repeat(None))
                    yield phrase, score
                    start = last + 1
        yield from zip(tokens[start:], itertools.repeat(None))

    def __getitem__(self, sentence: Any) -> Any:
        """A sentence with its phrases joined; or for many sentences, an iterable of those."""
        first = list(itertools.islice(rest := iter(sentence), 1))
        if not first or isinstance(first[0], str):
            return [token for token, _ in self.analyze_sentence(itertools.chain(first, rest))]
        return _Joined(self, itertools.chain(first, rest) if rest is sentence else sentence)

    def find_phrases(self, sentences: Iterable[Iterable[str]]) -> dict[str, float]:
        found = itertools.chain.from_iterable(map(self.analyze_sentence, sentences))
        return {phrase: score for phrase, score in found if score is not None}

    def _as_native(self) -> native.Phrases:
        """Each way in which a phrase can be cut into a word, connectors and a word."""
        phrases, connectors = [], self.connector_words
        for name in self._possible():
            parts = name.split(self.delimiter)
            for i, j in itertools.combinations_with_replacement(range(1, len(parts)), 2):
                first, inner, last = self.delimiter.join(parts[:i]), parts[i:j], self.delimiter.join(parts[j:])
                fits = connectors.issuperset(inner) and connectors.isdisjoint((first, last))
                if fits and self.score_candidate(first, last, inner)[0] is not None:
                    phrases.append((first, *inner, last))
        return native.Phrases((tuple(phrases),))

    def _contents(self) -> Contents:
        names = {function: name for name, function in _SCORERS.items()}
        scoring = names.get(self.scoring) or f"{self.scoring.__module__}:{getattr(self.scoring, '__qualname__', '')}"
        try:
            _scorer_named(scoring)
        except ImportError:
            raise ValueError("a file holds only the scorer's name, so define it at the top of a module") from None
        state = vars(self) | {"scoring": scoring, "connector_words": sorted(self.connector_words)}
        return {"state": json_tensor(state)}, {"is_frozen": isinstance(self, FrozenPhrases)}

    @classmethod
    def _from_file(cls, file: TensorFile) -> Self | None:
        """As in gensim, either class opens both kinds."""
        state, kind = file.json("state"), FrozenPhrases if file.facts["is_frozen"] else Phrases
        loaded: Any = object.__new__(cls if issubclass(cls, kind) else kind)
        vars(loaded).update(state, scoring=_scorer_named(state["scoring"]))
        loaded.connector_words = frozenset(state["connector_words"])
        return loaded  # type: ignore[no-any-return]


class _Joined(Transformed):
    """Sentences whose phrases are joined as they are read."""

    obj: _Joining

    def __len__(self) -> int:
        return len(self.corpus)

    def __iter__(self) -> Iterator[list[str]]:
        return (self.obj[sentence] for sentence in self.corpus)

    def __getitem__(self, index: Any) -> Any:
        return self.obj[self.corpus[index]]

    def as_corpus(self) -> Corpus:
        joiner, connectors = native.JOINER.decode(), self.obj.connector_words
        if self.obj.delimiter != joiner or joiner in "".join(connectors) or type(self.obj) not in (Phrases, Phraser):
            return read_corpus(iter(self))
        return read_corpus(self.corpus).rejoined(self.obj._as_native())


class Phrases(_Joining):
    """Counts words and the candidates for phrases, in `vocab`."""

    def __init__(
        self,
        sentences: Any = None,
        min_count: int = 5,
        threshold: float = 10.0,
        max_vocab_size: int = 40_000_000,
        delimiter: str = "_",
        progress_per: int = 10_000,
        scoring: str | Scorer = "default",
        connector_words: Iterable[str] = frozenset(),
    ) -> None:
        if isinstance(scoring, str):
            rule = {"default": "mikolov"}.get(scoring, scoring)
            collocations.Rule(math.ceil(min_count), threshold, rule, connector_words)
        elif min_count <= 0 or not _is_scorer(scoring):
            raise ValueError(f"min_count must be positive, and scoring must take {inspect.signature(original_scorer)}")
        self.scoring = _SCORERS.get(scoring, original_scorer) if isinstance(scoring, str) else scoring
        self.min_count, self.threshold, self.max_vocab_size = min_count, threshold, whole(max_vocab_size)
        self.delimiter, self.progress_per, self.connector_words = delimiter, progress_per, frozenset(connector_words)
        self.vocab: dict[str, int] = {}
        self.corpus_word_count = 0
        if sentences is not None:
            self.add_vocab(sentences)

    def __str__(self) -> str:
        return (
            f"{type(self).__name__}<{len(self.vocab)} vocab, min_count={self.min_count}, threshold={self.threshold}, "
            f"max_vocab_size={self.max_vocab_size}>"
        )

    def add_vocab(self, sentences: Any) -> None:
        """Counts are exact. Past `max_vocab_size`, the rarest are then dropped."""
        corpus, vocab = read_corpus(sentences), self.vocab
        for names, counts in corpus.candidate_counts(self.connector_words, self.delimiter, self.max_vocab_size):
            for name, count in zip(names, counts, strict=True):
                vocab[name] = vocab.get(name, 0) + count
        self.corpus_word_count += corpus.n_tokens
        if len(vocab) > self.max_vocab_size:
            too_rare = collocations.too_rare(np.fromiter(vocab.values(), np.int64), self.max_vocab_size)
            self.vocab = {name: count for name, count in vocab.items() if count > too_rare}
        logger.info("collected %s from %s", self, corpus)

    def score_candidate(self, word_a: str, word_b: str, in_between: list[str]) -> Candidate:
        vocab, phrase = self.vocab, self.delimiter.join([word_a, *in_between, word_b])
        if vocab.get(phrase, 0) < self._least_count or word_a not in vocab or word_b not in vocab:
            return None, None
        score = self.scoring(
            worda_count=vocab[word_a], wordb_count=vocab[word_b], bigram_count=vocab[phrase], len_vocab=len(vocab),
            min_count=self.min_count, corpus_word_count=self.corpus_word_count,
        )  # fmt: skip
        return (phrase, score) if score > self.threshold else (None, None)

    @property
    def _least_count(self) -> int:
        return self.min_count if self.scoring in (original_scorer, npmi_scorer) else 1

    def _possible(self) -> Iterable[str]:
        least = self._least_count
        return (name for name, count in self.vocab.items() if count >= least and self.delimiter in name)

    def export_phrases(self) -> dict[str, float]:
        """As in gensim, a phrase is scored by its first and last parts, even if a token held the delimiter."""
        cuts = (name.split(self.delimiter) for name in self._possible())
        scored = (self.score_candidate(first, last, inner) for first, *inner, last in cuts)
        return {each[0]: each[1] for each in scored if each[0] is not None}

    def freeze(self) -> "FrozenPhrases":
        return FrozenPhrases(self)


class FrozenPhrases(_Joining):
    """Only the phrases that passed, with their scores."""

    def __init__(self, phrases_model: Phrases) -> None:
        for name in ("threshold", "min_count", "delimiter", "scoring", "connector_words"):
            setattr(self, name, getattr(phrases_model, name))
        self.phrasegrams: Mapping[str, float] = phrases_model.export_phrases()

    def __str__(self) -> str:
        return (
            f"{type(self).__name__}<{len(self.phrasegrams)} phrases, min_count={self.min_count}, "
            f"threshold={self.threshold}>"
        )

    def score_candidate(self, word_a: str, word_b: str, in_between: list[str]) -> Candidate:
        score = self.phrasegrams.get(phrase := self.delimiter.join([word_a, *in_between, word_b]), -math.inf)
        return (phrase, score) if score > self.threshold else (None, None)

    def _possible(self) -> Iterable[str]:
        return self.phrasegrams


Phraser = FrozenPhrases
