"""The attributes of gensim's Word2Vec and FastText, as csg's options and as a `csg.Model`."""

import math
import secrets
from dataclasses import replace
from typing import Any

from csg._kernels import count_threads
from csg.compat.gensim.arguments import NoVocabularyError, whole
from csg.compat.gensim.models.keyedvectors import KeyedVectors
from csg.engine.layout import INPUTS, OUTPUTS
from csg.engine.tree import with_words_in_order
from csg.model import Model
from csg.vectors import Vectors


class DefaultSeed(int):
    """Tells gensim's default from a seed that the caller gave, and so expects to repeat the run."""


class Settings:
    wv: KeyedVectors
    vector_size: int
    window: int
    shrink_windows: bool
    alpha: float
    min_alpha: float
    epochs: int
    min_count: int
    max_vocab_size: int | None
    max_final_vocab: int | None
    sample: float
    sg: int
    hs: int
    negative: int
    ns_exponent: float
    seed: int | None
    workers: int
    compute_loss: bool
    corpus_count = corpus_total_words = train_count = 0
    total_train_time = running_training_loss = 0.0
    min_alpha_yet_reached = math.inf
    _model: Model | None = None

    def _options(self) -> dict[str, Any]:
        objective = ("hierarchical",) * bool(self.hs) + ("negative",) * (self.negative != 0)
        if not objective:
            raise ValueError("with hs=0 and negative=0 nothing would be trained; set one of them")
        sample = self.sample or 0
        if sample >= 1:  # the count above which words are thinned, which is 2.6 times csg's threshold
            sample = min(1, int(sample * (3 + math.sqrt(5)) / 2) / max(1, int(self.wv._counts.sum())))
        return dict(  # noqa: C408
            objective=objective,
            architecture="skipgram" if self.sg else "cbow",
            dim=whole(self.vector_size),
            window=whole(self.window),
            shrink_window=bool(self.shrink_windows),
            min_count=max(0, math.ceil(self.min_count)),
            max_vocab=min(map(whole, filter(None, [self.max_final_vocab, self.max_vocab_size])), default=None),
            sample=sample,
            negative=whole(self.negative) or 1,
            noise_exponent=self.ns_exponent,
            learning_rate=(self.alpha, self.min_alpha),
            epochs=whole(self.epochs),
            threads=min(count_threads(whole(self.workers)), count_threads()),
            seed=secrets.randbits(32) if self.seed is None else int(self.seed) + self.train_count,
            deterministic=self._is_seeded,
        )

    @property
    def _is_seeded(self) -> bool:
        return self.seed is not None and not isinstance(self.seed, DefaultSeed)

    def _publish(self, model: Model, writable: bool = True) -> None:
        self._model = model
        self.wv.adopt(model.vectors, model.counts, copy=writable)
        self.wv._tree = model.tree

    @property
    def native(self) -> Model:
        """This model as a `csg.Model`, with any changes made to `wv`'s vectors and counts."""
        if self._model is None:
            raise NoVocabularyError("there is no vocabulary of two words or more; call build_vocab, or lower min_count")
        vectors = Vectors(self.wv.index_to_key, self.wv.vectors, self.wv._subwords)
        blocks, tree = self._model.blocks | {INPUTS: vectors.matrix}, self._model.tree
        if vectors.words != self._model.words:
            if vectors.index.keys() != self._model.vectors.index.keys():
                raise RuntimeError("wv's keys were changed by hand; add words with build_vocab(update=True)")
            order = list(map(self._model.vectors.index.__getitem__, vectors.words))
            blocks |= {OUTPUTS: blocks[OUTPUTS][order]} if OUTPUTS in blocks else {}
            tree = None if tree is None else with_words_in_order(tree, order)
        return replace(self._model, vectors=vectors, blocks=blocks, counts=self.wv._counts, tree=tree)
