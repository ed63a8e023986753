"""gensim's KeyedVectors: a mutable list of keys and a matrix, queried through `csg.Vectors`."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from csg._types import Array, Floats, PathLike, Word
from csg.compat.gensim.unsupported import refuse
from csg.files.native import open_tensors, save_tensors
from csg.vectors import Vectors
from csg.vectors.arguments import is_one_term
from csg.vectors.cosines import unit
from csg.vectors.evaluation import Question


class KeyedVectors:
    """After writing into `vectors` in place, call `fill_norms(force=True)`, as in gensim."""

    def __init__(self, vector_size: int, count: int = 0, dtype: Any = np.float32, mapfile_path: Any = None) -> None:
        refuse(count=count, dtype=np.dtype(dtype) != np.float32, mapfile_path=mapfile_path)
        self.vector_size = vector_size
        self.vectors_lockf = np.ones(1, np.float32)
        self.adopt(Vectors([], np.zeros((0, vector_size))))

    def adopt(self, vectors: Vectors, counts: Array | None = None, copy: bool = True) -> "KeyedVectors":
        """Take on the contents of a `csg.Vectors`. Without `copy`, the matrix stays read-only."""
        self.vector_size = vectors.dim
        self.index_to_key, self.key_to_index = list(vectors.words), dict(vectors.index)
        self.vectors = np.array(vectors.matrix) if copy else vectors.matrix
        self._counts = np.zeros(len(vectors), np.int64) if counts is None else np.array(counts)
        self._native: Vectors | None = None
        return self

    @property
    def native(self) -> Vectors:
        """These vectors as a `csg.Vectors`, which shares their memory."""
        if self._native is None or not self._is_live(self._native):
            self._native = Vectors(self.index_to_key, self.vectors)
            self._native.words, self._native.index = self.index_to_key, self.key_to_index
            self._native.may_change = self.vectors.flags.writeable
        return self._native

    def _is_live(self, native: Vectors) -> bool:
        same_keys = native.words is self.index_to_key and native.index is self.key_to_index
        return (
            same_keys and native.matrix.shape == self.vectors.shape and np.may_share_memory(native.matrix, self.vectors)
        )

    def fill_norms(self, force: bool = False) -> None:
        self._native = None if force else self._native

    def __len__(self) -> int:
        return len(self.index_to_key)

    def __contains__(self, key: Any) -> bool:
        return self.has_index_for(key)

    def has_index_for(self, key: Any) -> bool:
        return self.get_index(key, -1) >= 0

    def get_index(self, key: Any, default: int | None = None) -> int:
        """An int that is no key is a row number, as in gensim, unless the keys themselves are ints."""
        if key in self.key_to_index:
            return self.key_to_index[key]
        if isinstance(key, int | np.integer) and 0 <= key < len(self) and isinstance(self.index_to_key[key], str):
            return int(key)
        return self.native.row_of(key) if default is None or key in self.native else default

    def __getitem__(self, key_or_keys: Any) -> Floats:
        if is_one_term(key_or_keys):
            return self.get_vector(key_or_keys)
        return self.vectors[[self.get_index(key) for key in key_or_keys]]

    def __iter__(self) -> Any:
        return iter(self.vectors)

    def __setitem__(self, keys: Any, weights: Any) -> None:
        self.add_vectors(keys, weights, replace=True)

    def get_vector(self, key: Any, norm: bool = False) -> Floats:
        vector: Floats = self.vectors[self.get_index(key)]
        return unit(vector) if norm else vector.copy()

    def get_normed_vectors(self) -> Floats:
        return unit(self.vectors)

    def get_vecattr(self, key: Any, attr: str) -> int:
        refuse(attr=attr != "count")
        return int(self._counts[self.get_index(key)])

    def add_vector(self, key: Word, vector: Any) -> int:
        self.add_vectors([key], [vector])
        return self.key_to_index[key]

    def add_vectors(self, keys: Any, weights: Any, extras: Any = None, replace: bool = False) -> None:
        refuse(extras=extras)
        given = Vectors([keys], np.reshape(weights, (1, -1))) if is_one_term(keys) else Vectors(keys, weights)
        if given.dim != self.vector_size:
            raise ValueError(f"these vectors have {given.dim} numbers, and vector_size is {self.vector_size}")
        is_new = np.array([key not in self.key_to_index for key in given.words], bool)
        if replace:
            self.vectors[[self.key_to_index[k] for k in given.words if k in self.key_to_index]] = given.matrix[~is_new]
        if is_new.any():
            self.vectors = np.concatenate([self.vectors, given.matrix[is_new]])
            self._counts = np.pad(self._counts, (0, int(is_new.sum())))
        for key in given.words:
            if self.key_to_index.setdefault(key, len(self)) == len(self):
                self.index_to_key.append(key)
        self._native = None

    def _key(self, term: Any) -> Any:
        if isinstance(term, tuple | list):
            return self._key(term[0]), term[1]
        return term if isinstance(term, np.ndarray) else self.index_to_key[self.get_index(term)]

    def _keys(self, terms: Any) -> list[Any]:
        if isinstance(terms, np.ndarray) and terms.ndim == 1 and terms.dtype.kind in "iu":
            return [terms]
        return [] if terms is None else [self._key(term) for term in ([terms] if is_one_term(terms) else terms)]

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
        refuse(clip_start=clip_start, indexer=indexer is not None)
        limit = restrict_vocab or clip_end or None
        return self.native.most_similar(self._keys(positive), self._keys(negative), topn, restrict_vocab=limit)

    def similar_by_key(self, key: Any, topn: int | None = 10, restrict_vocab: int | None = None) -> Any:
        return self.most_similar([key], topn=topn, restrict_vocab=restrict_vocab)

    def similar_by_word(self, word: Any, topn: int | None = 10, restrict_vocab: int | None = None) -> Any:
        return self.similar_by_key(word, topn, restrict_vocab)

    def similar_by_vector(self, vector: Array, topn: int | None = 10, restrict_vocab: int | None = None) -> Any:
        return self.similar_by_key(vector, topn, restrict_vocab)

    def most_similar_cosmul(
        self, positive: Any = None, negative: Any = None, topn: int | None = 10, restrict_vocab: int | None = None
    ) -> Any:
        return self.native.most_similar_cosmul(self._keys(positive), self._keys(negative), topn, restrict_vocab)

    def similarity(self, w1: Any, w2: Any) -> float:
        return self.native.similarity(self._key(w1), self._key(w2))

    def distance(self, w1: Any, w2: Any) -> float:
        return 1 - self.similarity(w1, w2)

    def n_similarity(self, ws1: Any, ws2: Any) -> float:
        return self.native.n_similarity(self._keys(ws1), self._keys(ws2))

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
        factors = np.ones(len(keys)) if weights is None else np.array(weights, float)
        terms = self._keys(keys) if not ignore_missing else list(keys)
        for i, term in enumerate(terms):
            if not isinstance(term, np.ndarray) and term not in self:
                terms[i], factors[i] = np.zeros(self.vector_size), 0
        return self.native.get_mean_vector(self._keys(terms), factors, pre_normalize, post_normalize)

    def evaluate_word_analogies(
        self,
        analogies: PathLike,
        restrict_vocab: int = 300_000,
        case_insensitive: bool = True,
        dummy4unknown: bool = False,
        similarity_function: str = "most_similar",
    ) -> tuple[float, list[dict[str, Any]]]:
        refuse(dummy4unknown=dummy4unknown, similarity_function=similarity_function != "most_similar")
        score = self.native.evaluate_analogies(analogies, restrict_vocab, case_insensitive)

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
    ) -> tuple[tuple[float, float], tuple[float, float], float]:
        """As gensim's, but that the p-values are NaN."""
        refuse(
            delimiter=delimiter not in "\t,; ", encoding=encoding not in ("utf8", "utf-8"), dummy4unknown=dummy4unknown
        )
        score = self.native.evaluate_word_pairs(pairs, restrict_vocab, case_insensitive)
        return (score.pearson, math.nan), (score.spearman, math.nan), 100 * (1 - score.coverage)

    def save_word2vec_format(
        self,
        fname: PathLike,
        fvocab: Any = None,
        binary: bool = False,
        total_vec: int | None = None,
        write_header: bool = True,
        prefix: str = "",
        append: bool = False,
        sort_attr: str = "count",
    ) -> None:
        refuse(
            fvocab=fvocab, total_vec=total_vec not in (None, len(self)), append=append, sort_attr=sort_attr != "count"
        )
        refuse(write_header=binary and not write_header)
        order = np.argsort(-self._counts, kind="stable")
        vectors = Vectors([f"{prefix}{self.index_to_key[row]}" for row in order.tolist()], self.vectors[order])
        vectors.save(fname, "binary" if binary else "text" if write_header else "glove")

    @classmethod
    def load_word2vec_format(
        cls,
        fname: PathLike,
        fvocab: Any = None,
        binary: bool = False,
        encoding: str = "utf8",
        unicode_errors: str = "strict",
        limit: int | None = None,
        datatype: Any = np.float32,
        no_header: bool = False,
    ) -> "KeyedVectors":
        """`binary` and `no_header` are read from the file itself."""
        refuse(fvocab=fvocab, datatype=np.dtype(datatype) != np.float32)
        vectors = Vectors.load(fname, encoding=encoding, errors=unicode_errors, limit=limit)
        return cls(vectors.dim).adopt(vectors, np.arange(len(vectors), 0, -1))

    def save(self, fname_or_handle: PathLike) -> None:
        """Writes csg's own format, not a pickle."""
        save_tensors(fname_or_handle, "vectors", self.native.contents() | {"counts": self._counts}, {})

    @classmethod
    def load(cls, fname: PathLike, mmap: str | None = None) -> "KeyedVectors":
        refuse(mmap=mmap not in (None, "r"))
        with open_tensors(fname, "vectors", "model", mmap=mmap is not None) as file:
            vectors = Vectors.from_file(file)
            counts = file.array("counts", np.int64, len(vectors)) if "counts" in file.tensors else None
        return cls(vectors.dim).adopt(vectors, counts, copy=mmap is None)
