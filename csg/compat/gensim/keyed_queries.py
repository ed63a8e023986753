"""The queries and scores of gensim's KeyedVectors, on `csg.Vectors`."""

import logging
import math
from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from csg._types import Array, Floats, PathLike, Word
from csg.compat.gensim.arguments import NoWordsError, expanded, refuse, whole
from csg.compat.gensim.keyed_store import KeyedStore
from csg.vectors.arguments import as_list
from csg.vectors.cosines import unit
from csg.vectors.evaluation import Question, p_value

logger = logging.getLogger(__name__)


class Correlation(NamedTuple):
    statistic: float
    pvalue: float

    @property
    def correlation(self) -> float:
        return self.statistic


class KeyedQueries(KeyedStore):
    def _key(self, term: Any) -> Any:
        """A term as csg takes it: a row number becomes its key."""
        if isinstance(term, tuple | list):
            return self._key(term[0]), term[1]
        if isinstance(term, np.ndarray) or (self._subwords and isinstance(term, str)):
            return term
        return self.index_to_key[self.get_index(term)]

    def _keys(self, terms: Any) -> list[Any]:
        if isinstance(terms, np.ndarray) and terms.ndim == 1 and terms.dtype.kind in "iu":
            return [terms]
        return [] if terms is None else list(map(self._key, as_list(terms)))

    def most_similar(
        self,
        positive: Any = None,
        negative: Any = None,
        topn: int | None = 10,
        clip_start: int = 0,
        clip_end: int | None = None,
        restrict_vocab: int | None = None,
        indexer: Any = None,
    ) -> Any:
        refuse(indexer=indexer is not None)
        terms, topn = (self._keys(positive), self._keys(negative)), topn and max(0, whole(topn))
        first, stop = (0, whole(restrict_vocab)) if restrict_vocab else (whole(clip_start), whole(clip_end) or None)
        if not first:
            return self.native.most_similar(*terms, topn, restrict_vocab=stop)
        if topn is None:
            return self.native.most_similar(*terms, None, restrict_vocab=stop)[first:]
        ranking = self.native.most_similar(*terms, topn + first, restrict_vocab=stop)
        return [pair for pair in ranking if self.key_to_index[pair[0]] >= first][:topn]

    def similar_by_key(self, key: Any, topn: int | None = 10, restrict_vocab: int | None = None) -> Any:
        return self.most_similar([key], topn=topn, restrict_vocab=restrict_vocab)

    def similar_by_word(self, word: Any, topn: int | None = 10, restrict_vocab: int | None = None) -> Any:
        return self.similar_by_key(word, topn, restrict_vocab)

    def similar_by_vector(self, vector: Array, topn: int | None = 10, restrict_vocab: int | None = None) -> Any:
        return self.similar_by_key(vector, topn, restrict_vocab)

    def most_similar_cosmul(
        self, positive: Any = None, negative: Any = None, topn: int | None = 10, restrict_vocab: int | None = None
    ) -> Any:
        terms = self._keys(positive), self._keys(negative)
        return self.native.most_similar_cosmul(*terms, topn and max(0, whole(topn)), whole(restrict_vocab))

    def similarity(self, w1: Any, w2: Any) -> float:
        return self.n_similarity([w1], [w2])

    def n_similarity(self, ws1: Any, ws2: Any) -> float:
        if not len(ws1) or not len(ws2):
            raise NoWordsError("n_similarity needs at least one word on each side")
        return self.native.n_similarity(*(list(self[words]) for words in (ws1, ws2)))

    def distance(self, w1: Any, w2: Any) -> float:
        return 1 - self.similarity(w1, w2)

    @staticmethod
    def cosine_similarities(vector_1: Array, vectors_all: Array) -> Floats:
        return np.asarray(unit(np.asarray(vectors_all)) @ unit(np.asarray(vector_1)))

    def distances(self, word_or_vector: Any, other_words: Any = ()) -> Floats:
        vector = self[word_or_vector] if isinstance(word_or_vector, str | int | np.integer) else word_or_vector
        if len(others := list(other_words)):
            return 1 - self.cosine_similarities(vector, self[others])
        return np.asarray(1 - self.native.most_similar(np.asarray(vector, np.float32), topn=None))

    def closer_than(self, key1: Any, key2: Any) -> list[Word]:
        distances, own = self.distances(key1), self.get_index(key1)
        rows = np.flatnonzero(distances < distances[self.get_index(key2)])
        return [self.index_to_key[row] for row in rows.tolist() if row != own]

    def words_closer_than(self, word1: Any, word2: Any) -> list[Word]:
        return self.closer_than(word1, word2)

    def rank(self, key1: Any, key2: Any) -> int:
        return len(self.closer_than(key1, key2)) + 1

    def most_similar_to_given(self, key1: Any, keys_list: Any) -> Any:
        return max(keys_list, key=lambda key: self.similarity(key1, key))

    def relative_cosine_similarity(self, wa: Any, wb: Any, topn: int = 10) -> float:
        if not (nearest := self.similar_by_key(wa, topn)):
            raise ValueError(f"there is no other word to compare {wa!r} with")
        return float(self.similarity(wa, wb) / sum(cosine for _, cosine in nearest))

    def rank_by_centrality(self, words: Iterable[Any], use_norm: bool = True) -> list[tuple[float, Any]]:
        words = list(words)
        vectors = unit(self[words]) if use_norm else self[words]
        scores = vectors @ self.get_mean_vector(vectors, post_normalize=True)
        return sorted(zip(scores.tolist(), words, strict=True), reverse=True)

    def doesnt_match(self, words: Iterable[Any]) -> Word:
        return self.native.doesnt_match(self._keys(words))

    def get_mean_vector(
        self,
        keys: Any,
        weights: Any = None,
        pre_normalize: bool = True,
        post_normalize: bool = False,
        ignore_missing: bool = True,
    ) -> Floats:
        factors, terms = np.ones(len(keys)) if weights is None else np.array(weights, float), list(keys)
        for i, term in enumerate(terms):
            if isinstance(term, np.ndarray):
                continue
            if ignore_missing and term not in self:
                terms[i], factors[i : i + 1] = np.zeros(self.vectors.shape[1]), 0
            else:
                terms[i] = self.get_vector(term, pre_normalize)
        return self.native.get_mean_vector(terms, factors, post_normalize=post_normalize)

    def wmdistance(self, document1: Iterable[Any], document2: Iterable[Any], norm: bool = True) -> float:
        """Word Mover's Distance. Unknown words are left out, and a document with no other is infinitely far away."""
        try:
            import ot
        except ImportError as error:
            raise ImportError("wmdistance needs POT: install csg with its [wmd] extra") from error
        bags = [Counter(word for word in document if word in self) for document in (document1, document2)]
        if not all(bags):
            return math.inf
        first, second = ((unit(self[bag]) if norm else self[bag]).astype(float) for bag in map(list, bags))
        costs = np.array([np.linalg.norm(second - vector, axis=1) for vector in first])
        return float(ot.emd2(*(np.array(list(bag.values())) / bag.total() for bag in bags), costs))

    def evaluate_word_analogies(
        self,
        analogies: PathLike,
        restrict_vocab: int = 300_000,
        case_insensitive: bool = True,
        dummy4unknown: bool = False,
        similarity_function: str = "most_similar",
    ) -> tuple[float, list[dict[str, Any]]]:
        refuse(dummy4unknown=dummy4unknown, similarity_function=similarity_function != "most_similar")
        score = self.native.evaluate_analogies(expanded(analogies), whole(restrict_vocab), case_insensitive)
        logger.info("%s: %s", analogies, score)

        def section(name: str, questions: list[Question]) -> dict[str, Any]:
            right, wrong = ([q.words for q in questions if q.correct is outcome] for outcome in (True, False))
            return {"section": name, "correct": right, "incorrect": wrong}

        sections = [section(name, [q for q in score.questions if q.section == name]) for name in score.sections]
        return score.accuracy, [*sections, section("Total accuracy", score.questions)]

    def evaluate_word_pairs(
        self,
        pairs: PathLike,
        delimiter: str = "\t",
        encoding: str = "utf8",
        restrict_vocab: int = 300_000,
        case_insensitive: bool = True,
        dummy4unknown: bool = False,
    ) -> tuple[Correlation, Correlation, float]:
        """Pearson's and Spearman's correlations, and the percentage of the pairs that have an unknown word."""
        refuse(
            delimiter=delimiter not in "\t,; ", encoding=encoding not in ("utf8", "utf-8"), dummy4unknown=dummy4unknown
        )
        score = self.native.evaluate_word_pairs(expanded(pairs), whole(restrict_vocab), case_insensitive)
        logger.info("%s: %s", pairs, score)
        pearson, spearman = (Correlation(r, p_value(r, score.answered)) for r in (score.pearson, score.spearman))
        return pearson, spearman, 100 * (1 - score.coverage)
