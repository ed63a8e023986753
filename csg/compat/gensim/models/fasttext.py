"""gensim's FastText, on csg's subwords, and fastText's own files."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np

import csg
from csg._types import Array, Floats, PathLike
from csg.compat.gensim.arguments import expanded, refuse, whole
from csg.compat.gensim.models.callbacks import CallbackAny2Vec
from csg.compat.gensim.models.keyedvectors import KeyedVectors
from csg.compat.gensim.models.word2vec import DEFAULT_SEED, Word2Vec
from csg.compat.gensim.saving import path_for
from csg.compat.gensim.vocabulary import TrimRule
from csg.engine.layout import INPUTS, NODES, OUTPUTS, block_lengths
from csg.engine.tree import grow_tree
from csg.model import Model
from csg.vectors import Vectors
from csg.vectors.cosines import unit
from csg.vectors.formats import fasttext
from csg.vectors.subwords import spellings

logger = logging.getLogger(__name__)


def _read_only(array: Floats) -> Floats:
    array.flags.writeable = False
    return array


class FastTextKeyedVectors(KeyedVectors):
    """Every word has a vector. One that has no n-gram in common with the vocabulary has zeros."""

    compatible_hash = True

    def __init__(
        self, vector_size: int, min_n: int, max_n: int, bucket: int, count: int = 0, dtype: Any = np.float32
    ) -> None:
        super().__init__(vector_size, count, dtype)
        self.min_n, self.max_n, self.bucket = whole(min_n), whole(max_n), whole(bucket)
        self.vectors_vocab_lockf, self.vectors_ngrams_lockf = np.ones(1, np.float32), np.ones(1, np.float32)

    @classmethod
    def _holding(cls, vectors: Vectors, copy: bool = True) -> Self:
        ngrams = vectors.subwords and vectors.subwords.ngrams
        shape = (ngrams.shortest, ngrams.longest, ngrams.n_buckets) if ngrams else (0, 0, 0)
        return cls(vectors.dim, *shape).adopt(vectors, vectors.counts, copy)

    def __contains__(self, word: Any) -> bool:
        return self.has_index_for(word) or (self.bucket > 0 and isinstance(word, str))

    def get_vector(self, word: Any, norm: bool = False) -> Array:
        if self.has_index_for(word) or word not in self:
            return super().get_vector(word, norm)
        vector = self._subwords.compose([word])[0] if self._subwords else np.zeros(self.vector_size, np.float32)
        return unit(vector) if norm else vector

    def get_sentence_vector(self, sentence: Any) -> Floats:
        return self.get_mean_vector(sentence.split() if isinstance(sentence, str) else sentence)

    @property
    def vectors_vocab(self) -> Floats:
        """Each word's own row, worked out from its vector."""
        words, matrix = spellings(self.native.words), self.native.matrix
        return _read_only(self._subwords.own_rows(words, matrix) if self._subwords else matrix.copy())

    @property
    def vectors_ngrams(self) -> Floats:
        """A row for every bucket, made on each call. csg keeps only those that are in use."""
        rows = np.zeros((self.bucket, self.vector_size), np.float32)
        if self._subwords:
            rows[self._subwords.buckets] = self._subwords.matrix
        return _read_only(rows)

    def adjust_vectors(self) -> None:
        """`vectors` is always up to date."""

    @property
    def _locks(self) -> Any:
        refuse(vectors_vocab_lockf=np.any(self.vectors_vocab_lockf != 1))
        refuse(vectors_ngrams_lockf=np.any(self.vectors_ngrams_lockf != 1))
        return super()._locks


class FastText(Word2Vec):
    """gensim's arguments and defaults. `bucket=0` or `max_n < min_n` turns the subwords off."""

    wv: FastTextKeyedVectors

    def __init__(
        self,
        sentences: Any = None,
        corpus_file: PathLike | None = None,
        sg: int = 0,
        hs: int = 0,
        vector_size: int = 100,
        alpha: float = 0.025,
        window: int = 5,
        min_count: int = 5,
        max_vocab_size: int | None = None,
        word_ngrams: int = 1,
        sample: float = 1e-3,
        seed: int | None = DEFAULT_SEED,
        workers: int = 3,
        min_alpha: float = 0.0001,
        negative: int = 5,
        ns_exponent: float = 0.75,
        cbow_mean: int = 1,
        hashfxn: Any = hash,
        epochs: int = 5,
        null_word: int = 0,
        min_n: int = 3,
        max_n: int = 6,
        sorted_vocab: int = 1,
        bucket: int = 2_000_000,
        trim_rule: TrimRule | None = None,
        batch_words: int = 10_000,
        callbacks: Sequence[CallbackAny2Vec] = (),
        max_final_vocab: int | None = None,
        shrink_windows: bool = True,
    ) -> None:
        refuse(word_ngrams=word_ngrams != 1)
        self.word_ngrams = word_ngrams
        self.wv = FastTextKeyedVectors(vector_size, min_n, max_n, bucket if max_n >= max(min_n, 1) else 0)
        super().__init__(
            sentences, corpus_file, vector_size, alpha, window, min_count, max_vocab_size, sample, seed, workers,
            min_alpha, sg, hs, negative, ns_exponent, cbow_mean, hashfxn, epochs, null_word, trim_rule, sorted_vocab,
            batch_words, False, callbacks, None, max_final_vocab, shrink_windows,
        )  # fmt: skip

    def _more_settings(self) -> dict[str, Any]:
        return {"min_n": self.wv.min_n, "max_n": self.wv.max_n, "bucket": self.wv.bucket}

    def _options(self) -> dict[str, Any]:
        subwords = {"subwords": (max(self.wv.min_n, 1), self.wv.max_n), "buckets": self.wv.bucket}
        return super()._options() | (subwords if self.wv.bucket else {})

    @classmethod
    def load_fasttext_format(cls, model_file: PathLike, encoding: str = "utf8") -> "FastText":
        return load_facebook_model(model_file, encoding)


def _vectors_of(saved: fasttext.Saved) -> Vectors:
    return Vectors(saved.words, saved.matrix, saved.subwords).remembering(None, saved.counts)


def load_facebook_vectors(path: PathLike, encoding: str = "utf-8") -> FastTextKeyedVectors:
    saved = fasttext.read_model(expanded(path), encoding, "backslashreplace", with_outputs=False)
    logger.info("loaded %d words from %s", len(saved.words), path)
    return FastTextKeyedVectors._holding(_vectors_of(saved))


def load_facebook_model(path: PathLike, encoding: str = "utf-8") -> FastText:
    """A model to go on training. The nodes of a hierarchical one start afresh, since csg builds its own tree."""
    saved = fasttext.read_model(expanded(path), encoding, "backslashreplace", with_outputs=True)
    header, vectors = saved.header, _vectors_of(saved)
    model = FastText(
        sg=int(header.architecture == fasttext.SKIPGRAM), hs=int(header.loss == fasttext.HIERARCHICAL),
        vector_size=header.dim, window=header.window, epochs=header.epochs, negative=header.negative,
        min_count=header.min_count, sample=header.sample, min_n=header.shortest, max_n=header.longest,
        bucket=header.n_buckets if saved.subwords else 0,
    )  # fmt: skip
    model.corpus_total_words, model.train_count = header.n_tokens, 1
    options = csg.Options(**model._options())
    blocks = {name: np.zeros((n, header.dim), np.float32) for name, n in block_lengths(options, len(vectors)).items()}
    blocks |= {INPUTS: vectors.matrix} | ({OUTPUTS: saved.outputs} if OUTPUTS in blocks and not model.hs else {})
    tree = grow_tree(saved.counts) if NODES in blocks else None
    options = replace(options, reading=replace(options.reading, tokenizer="whitespace"))
    model._publish(Model(vectors, blocks, saved.counts, options, tree=tree))
    logger.info("loaded %s from %s", model, path)
    return model


def save_facebook_model(
    model: FastText, path: Any, encoding: str = "utf-8", lr_update_rate: int = 100, word_ngrams: int = 1
) -> None:
    refuse(encoding=encoding.lower() not in ("utf8", "utf-8"), word_ngrams=word_ngrams != 1)
    native = model.native
    with path_for(path) as target:
        replace(native, options=replace(native.options, **model._options())).save(target, "fasttext")
