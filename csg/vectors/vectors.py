"""Vectors: words, a matrix, and queries under gensim's names."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from csg import _kernels
from csg._types import Array, Floats, PathLike, Word
from csg._validation import checked
from csg.corpus.phrases import Phrases
from csg.corpus.tokenizers import Reading
from csg.files.native import TensorFile, is_native, json_tensor, open_tensors, save_tensors
from csg.files.precision import DTYPES, narrowed, widened
from csg.vectors import evaluation, formats
from csg.vectors.arguments import Terms, as_list, check_finite, checked_topn, first_of_each, refuse_zero
from csg.vectors.cosines import Scanner, Space, cosine, unit
from csg.vectors.embedding import corpus_shares
from csg.vectors.fitting import fit_subwords
from csg.vectors.lexicon import Lexicon
from csg.vectors.subwords import BUCKETS, Ngrams, Subwords

type Ranking = list[tuple[Word, float]]


class Vectors(Lexicon):
    """A vector for each word. Words are str or int, and an int is never taken for a row number.

    `matrix` is a read-only view of the array given, which must not be changed afterwards.
    In queries a term is a word or a raw vector. An unknown word is a KeyError, unless `subwords` give it a vector.
    """

    def subset(self, words: Iterable[Word], *, subwords: bool = True) -> "Vectors":
        """Only these words, in this order. `subwords=False` leaves out the n-grams, which take most of the room."""
        matrix, rows = self._look_up(asked := as_list(words))
        names = [self._as_read(w) if row < 0 else self.words[row] for w, row in zip(asked, rows.tolist(), strict=True)]
        kept = first_of_each(names)
        return self._part([names[i] for i in kept], matrix[kept], self.subwords if subwords else None, rows[kept])

    def _part(self, words: list[Any], matrix: Floats, subwords: Subwords | None, rows: Array) -> "Vectors":
        """With what is known of the corpus for these `rows`, in which -1 is an unseen word."""
        part = Vectors(words, matrix, subwords)
        part.shares = self.shares[rows] * (rows >= 0) if len(self) else np.zeros(len(rows), np.float32)
        if (reading := self.reading) and isinstance(reading.phrases, Phrases) and len(part) < len(self):
            reading = replace(reading, phrases=reading.phrases.within(part.index))
        return part.remembering(reading, None if self.counts is None else np.append(self.counts, 0)[rows])

    def remembering(self, reading: Reading | None, counts: Array | None) -> "Vectors":
        """Set what is known of the corpus, and return these vectors."""
        self.reading, self.counts = reading, counts
        return self

    def with_subwords(
        self, subwords: bool | tuple[int, int] = True, buckets: int = BUCKETS, *, smooth: bool = True
    ) -> "Vectors":
        """These words, with rows for their n-grams that are fitted to their vectors. The arguments are `csg.train`'s.

        `smooth` also draws each word, and rare ones most, towards those that are spelt like it. False keeps the words'
        vectors as they are. Without `counts`, words are taken to be in falling order of frequency.
        """
        ngrams, threads = Ngrams.of(subwords, buckets), _kernels.count_threads()
        self.inverse_lengths  # noqa: B018 (names any vector that is not finite)
        fitted, smoothed = fit_subwords(self.words, self.matrix, ngrams, threads, self.counts)
        matrix = smoothed if checked("smooth", smooth, bool) else self.matrix
        return self._part(self.words, matrix, fitted, np.arange(len(self)))

    @cached_property
    def inverse_lengths(self) -> Floats:
        """1 / length for each row, and 0 for a zero vector."""
        lengths = np.sqrt(np.einsum("ij,ij->i", self.matrix, self.matrix))
        check_finite(self.words, lengths)
        return np.asarray(np.divide(1, lengths, out=np.zeros_like(lengths), where=lengths > 0))

    def _terms(self, terms: Terms, sign: float, normalize: bool = True) -> tuple[Floats, Array, list[int]]:
        """(vectors, weights, rows of the words among them). Words' vectors are normalised; raw ones are not."""
        items = [] if terms is None else as_list(terms)
        vectors, weights, rows = np.empty((len(items), self.dim), np.float32), np.empty(len(items), np.float32), []
        for i, item in enumerate(items):
            term, weights[i] = item if isinstance(item, tuple) else (item, sign)
            if not isinstance(term, np.ndarray):
                vector, row = self._look_up_one(term)
                vectors[i] = unit(vector) if normalize else vector
                rows += [row] * (row >= 0)
            elif term.shape == (self.dim,) and np.isfinite(term).all():
                vectors[i] = term
            else:
                raise ValueError(f"a raw vector must be {self.dim} finite numbers, not an array of shape {term.shape}")
        return vectors, weights, rows

    def _query(self, positive: Terms, negative: Terms) -> tuple[Floats, Array, list[int]]:
        (for_, for_weights, for_rows), (against, weights, rows) = self._terms(positive, 1), self._terms(negative, -1)
        if not len(for_) + len(against):
            raise ValueError("the query is empty: give at least one word or vector")
        return np.concatenate([for_, against]), np.concatenate([for_weights, weights]), for_rows + rows

    def _space(self, restrict_vocab: int | None) -> Space:
        if restrict_vocab is not None:
            checked("restrict_vocab", restrict_vocab, int, low=1, high=2**62)
        return Space(self.matrix[:restrict_vocab], self.inverse_lengths[:restrict_vocab])

    def _ranking(self, rows: Array, scores: Array, topn: int, leave_out: Sequence[int]) -> Ranking:
        pairs = zip(rows.tolist(), scores.tolist(), strict=True)
        return [(self.words[row], score) for row, score in pairs if row not in leave_out][:topn]

    def _best(
        self, find: Callable[[int], tuple[Array, Floats]], n_rows: int, topn: int, leave_out: list[int]
    ) -> Ranking:
        """find: gives the best so many of `n_rows` rows, and their scores."""
        n = min(checked_topn(topn) + len(leave_out), n_rows)
        return self._ranking(*find(n), topn, leave_out) if n else []

    def _greatest(self, scores: Floats, topn: int, leave_out: list[int]) -> Ranking:
        return self._best(partial(_kernels.simd.search.greatest, scores), len(scores), topn, leave_out)

    def best_of(self, scores: Floats, topn: int, leave_out: Iterable[Word] = ()) -> Ranking:
        """The words that have the greatest of `scores`, which has one for each."""
        rows = [self._find(self._as_read(word)) for word in leave_out]
        return self._greatest(scores, topn, [row for row in rows if row is not None])

    @overload
    def most_similar(
        self, positive: Terms = None, negative: Terms = None, topn: int = 10, *, restrict_vocab: int | None = None
    ) -> Ranking: ...
    @overload
    def most_similar(
        self,
        positive: Terms = None,
        negative: Terms = None,
        topn: int | None = 10,
        *,
        restrict_vocab: int | None = None,
    ) -> Any: ...
    def most_similar(
        self,
        positive: Terms = None,
        negative: Terms = None,
        topn: int | None = 10,
        *,
        restrict_vocab: int | None = None,
    ) -> Any:
        """[(word, cosine), ...] nearest to the sum of `positive` less `negative`, leaving out their own words.

        A term may be a (term, weight) pair. `restrict_vocab` searches only the first so many words.
        With `topn=None`, returns every word's cosine as an array.
        """
        vectors, weights, rows = self._query(positive, negative)
        refuse_zero(query := weights @ vectors)
        space = self._space(restrict_vocab)
        if topn is None:
            return space.cosines(unit(query))
        n_rows = len(space.matrix)
        return self._best(partial(self._scanner.nearest, unit(query), n_rows=n_rows), n_rows, topn, rows)

    @cached_property
    def _scanner(self) -> Scanner:
        return Scanner(self._space(None), not self.may_change and self.dim <= _kernels.simd.scan.WIDEST_SKETCH)

    def most_similar_cosmul(
        self, positive: Terms = None, negative: Terms = None, topn: int | None = 10, restrict_vocab: int | None = None
    ) -> Any:
        """As `most_similar`, by Levy and Goldberg's product of shifted cosines (3CosMul)."""
        vectors, weights, rows = self._query(positive, negative)
        if np.any(np.abs(weights) != 1) or np.all(weights < 0):
            raise ValueError("most_similar_cosmul needs a positive term, and takes no weights")
        refuse_zero(vectors.ravel())
        shifted = np.array([(1 + self._space(restrict_vocab).cosines(vector)) / 2 for vector in vectors])
        scores = shifted[weights > 0].prod(axis=0) / (shifted[weights < 0].prod(axis=0) + 1e-6)
        return scores if topn is None else self._greatest(scores, topn, rows)

    def search(self, queries: Array, topn: int, restrict_vocab: int | None = None) -> tuple[Array, Floats]:
        """For each row of `queries`, the nearest rows of `matrix` and their cosines: two (queries, topn) arrays."""
        checked("topn", topn, int, low=1, high=2**62)
        if np.shape(queries)[1:] != (self.dim,) or not np.isfinite(queries).all():
            raise ValueError(f"queries must be a finite (n, {self.dim}) array, not one of shape {np.shape(queries)}")
        refuse_zero(queries)
        return self._space(restrict_vocab).nearest(queries, topn)

    def neighbors(self, words: Iterable[Word], topn: int = 10, restrict_vocab: int | None = None) -> list[Ranking]:
        """`most_similar` for each of many words: exact, and in memory that does not grow with the vocabulary."""
        checked_topn(topn)
        asked, step, rankings = as_list(words), 512 * _kernels.count_threads(), []
        for first in range(0, len(asked), step):
            queries, rows = self._look_up(asked[first : first + step])
            found = zip(rows.tolist(), *self.search(queries, topn + 1, restrict_vocab), strict=True)
            rankings += [self._ranking(near, cosines, topn, (row,)) for row, near, cosines in found]
        return rankings

    def similarity(self, w1: Word, w2: Word) -> float:
        """The cosine of two words."""
        return cosine(self[w1], self[w2])

    def n_similarity(self, ws1: Terms, ws2: Terms) -> float:
        """The cosine of the means of two sets of words."""
        return cosine(*(self.get_mean_vector(words, pre_normalize=False) for words in (ws1, ws2)))

    def doesnt_match(self, words: Iterable[Word]) -> Word:
        """The word furthest from the mean of them all."""
        words = list(words)
        return words[int(np.argmin(unit(self[words]) @ self.get_mean_vector(words)))]

    def get_mean_vector(
        self, keys: Terms, weights: ArrayLike | None = None, pre_normalize: bool = True, post_normalize: bool = False
    ) -> Floats:
        """The weighted mean of some terms, with each word's vector first scaled to length 1 if `pre_normalize`."""
        vectors, own_weights, _ = self._terms(keys, 1, pre_normalize)
        factors = own_weights if weights is None else np.asarray(weights, np.float32)
        if not len(vectors) or factors.shape != (len(vectors),):
            raise ValueError(f"a mean needs some words and a weight for each, not {len(vectors)} and {factors.size}")
        mean = np.asarray(factors @ vectors / (np.abs(factors).sum() or 1), np.float32)
        return unit(mean) if post_normalize else mean

    def evaluate_analogies(
        self, path: PathLike, restrict_vocab: int | None = 300_000, case_insensitive: bool = True
    ) -> evaluation.AnalogyScore:
        """Accuracy and coverage on a file of "a b c d" questions under ": section" lines."""
        return evaluation.analogies(self.words, self._space(restrict_vocab), path, case_insensitive)

    def evaluate_word_pairs(
        self, path: PathLike, restrict_vocab: int | None = 300_000, case_insensitive: bool = True
    ) -> evaluation.PairScore:
        """Correlation of cosines with the ratings in a file of "word word rating" lines, and coverage."""
        return evaluation.word_pairs(self.words, self._space(restrict_vocab), path, case_insensitive)

    @classmethod
    def load(
        cls,
        path: PathLike,
        *,
        encoding: str = "utf-8",
        errors: str = "strict",
        limit: int | None = None,
        member: str | None = None,
        mmap: bool = False,
    ) -> "Vectors":
        """Open a csg file, word2vec text or binary, GloVe, fastText .vec or .bin, or the Projector's, by its content.

        `encoding` and `errors` are as in `open`, for the words of other tools' files. `limit` keeps the first so many.
        `member` chooses among the files of a zip or tar archive.
        `mmap` maps a csg file in place of reading it into memory; the file must then not be overwritten in place.
        """
        if limit is not None:
            checked("limit", limit, int, low=1, high=2**62)
        if not is_native(path):
            return cls(*formats.read(path, encoding, errors, limit, member))
        with open_tensors(path, "model", "vectors", "checkpoint", mmap=mmap or limit is not None) as file:
            vectors = cls.from_file(file)
        if limit is None:
            return vectors
        matrix, subwords = vectors.matrix[:limit], vectors.subwords
        if not mmap:
            matrix, subwords = matrix.copy(), subwords and subwords.scaled(1)
        return vectors._part(vectors.words[:limit], matrix, subwords, np.arange(len(matrix)))

    def save(
        self, path: PathLike, format: str | None = None, *, whitespace: str | None = None, dtype: DTypeLike = "float32"
    ) -> None:
        """Write "native", "text", "binary", "glove", "projector" or "fasttext"; by default, what the suffix says.

        Only the first and the last hold subwords. The others cannot hold ASCII whitespace in a word: it is an error,
        unless `whitespace` replaces it. A native file may have the `dtype` "float16" or "int8", which rounds.
        """
        format = formats.choose_format(path, format)
        dtype = checked("dtype", dtype if isinstance(dtype, str) else np.dtype(dtype).name, str, choices=DTYPES)
        if dtype != "float32" and format != "native":
            raise ValueError(f"the {format} format has no {dtype}; end the name in .safetensors")
        if format == "native":
            tensors = self.contents(dtype) | ({} if self.counts is None else {"counts": self.counts})
            if not np.array_equal(self.shares, corpus_shares(self.counts, len(self))):
                tensors["shares"] = self.shares
            save_tensors(path, "vectors", tensors, {"corpus_reading": self.reading and self.reading.to_json()})
        elif format == "fasttext":
            formats.write_fasttext(path, self.words, self.matrix, self.subwords)
        else:
            formats.write(path, format, self.words, self.matrix, whitespace)

    def contents(self, dtype: str = "float32") -> dict[str, Array]:
        """The tensors of the native file."""
        tensors = {"words": json_tensor(self.words), **narrowed("vectors", self.matrix, dtype)}
        return tensors | (self.subwords.contents(dtype) if self.subwords else {})

    @classmethod
    def from_file(cls, file: TensorFile) -> "Vectors":
        words = file.json("words")
        matrix = widened(file, "vectors" if "vectors" in file.tensors else "input_vectors")
        reading = file.facts["options"]["reading"] if "options" in file.facts else file.facts.get("corpus_reading")
        counts = file.array("counts", np.int64, len(words)) if "counts" in file.tensors else None
        vectors = cls(words, matrix, Subwords.from_file(file))
        if "shares" in file.tensors:
            vectors.shares = file.array("shares", np.float32, len(words))
        return vectors.remembering(reading and Reading.from_json(reading), counts)
