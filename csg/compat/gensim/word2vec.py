"""gensim's Word2Vec."""

import math
import os
import secrets
import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

import csg
from csg._kernels import count_threads
from csg._types import Floats, PathLike
from csg.compat.gensim.keyed_vectors import KeyedVectors
from csg.compat.gensim.sentences import fastest_source
from csg.compat.gensim.unsupported import refuse
from csg.corpus import Corpus
from csg.corpus.text import keep_chances
from csg.engine.layout import INPUTS
from csg.files.archives import TABLE_SUFFIXES
from csg.files.native import open_tensors, save_tensors
from csg.files.streams import content_suffix
from csg.model import Epoch, Model
from csg.training.job import NoPairsError
from csg.training.learning import NothingLearntError
from csg.vectors import Vectors

_SETTINGS = (
    "vector_size", "alpha", "window", "min_count", "sample", "seed", "workers", "min_alpha", "sg", "hs", "negative",
    "ns_exponent", "epochs", "compute_loss", "comment", "max_final_vocab", "shrink_windows",
)  # fmt: skip
_TOTALS = ("corpus_count", "corpus_total_words", "train_count", "total_train_time", "running_training_loss")


class _DefaultSeed(int):
    """Tells gensim's default from a seed that the caller gave, and so expects to repeat the run."""


_DEFAULT_SEED = _DefaultSeed(1)


class CallbackAny2Vec:
    """Override any of these. The model that they are given can be read and saved, but not changed."""

    def on_train_begin(self, model: "Word2Vec") -> None: ...
    def on_epoch_begin(self, model: "Word2Vec") -> None: ...
    def on_epoch_end(self, model: "Word2Vec") -> None: ...
    def on_train_end(self, model: "Word2Vec") -> None: ...


class Word2Vec:
    """gensim's arguments and defaults, so CBOW unless `sg=1`. `batch_words` and other tuning knobs are ignored."""

    def __init__(
        self,
        sentences: Any = None,
        corpus_file: PathLike | None = None,
        vector_size: int = 100,
        alpha: float = 0.025,
        window: int = 5,
        min_count: int = 5,
        max_vocab_size: int | None = None,
        sample: float = 1e-3,
        seed: int | None = _DEFAULT_SEED,
        workers: int = 3,
        min_alpha: float = 0.0001,
        sg: int = 0,
        hs: int = 0,
        negative: int = 5,
        ns_exponent: float = 0.75,
        cbow_mean: int = 1,
        hashfxn: Any = hash,
        epochs: int = 5,
        null_word: int = 0,
        trim_rule: Any = None,
        sorted_vocab: int = 1,
        batch_words: int = 10_000,
        compute_loss: bool = False,
        callbacks: Sequence[CallbackAny2Vec] = (),
        comment: str | None = None,
        max_final_vocab: int | None = None,
        shrink_windows: bool = True,
    ) -> None:
        refuse(max_vocab_size=max_vocab_size, cbow_mean=not (cbow_mean or sg), hashfxn=hashfxn is not hash)
        refuse(null_word=null_word, trim_rule=trim_rule, sorted_vocab=not sorted_vocab)
        self.vector_size, self.window, self.shrink_windows = vector_size, window, shrink_windows
        self.alpha, self.min_alpha, self.epochs = alpha, min_alpha, epochs
        self.min_count, self.max_final_vocab, self.sample = min_count, max_final_vocab, sample
        self.sg, self.hs, self.negative, self.ns_exponent = sg, hs, negative, ns_exponent
        self.seed, self.workers, self.compute_loss, self.comment = seed, workers, compute_loss, comment
        self.corpus_count = self.corpus_total_words = self.train_count = 0
        self.total_train_time = self.running_training_loss = 0.0
        self._model: Model | None = None
        csg.Options(**self._options())
        self.wv = KeyedVectors(vector_size)
        if sentences is not None or corpus_file is not None:
            corpus = self._count(self._read(sentences, corpus_file))
            if callbacks:  # which must see the words before the first epoch
                self._publish(csg.untrained(corpus, **self._options()))
            self._fit(corpus, callbacks or ())

    def _options(self) -> dict[str, Any]:
        objective = ("hierarchical",) * bool(self.hs) + ("negative",) * (self.negative != 0)
        if not objective:
            raise ValueError("with hs=0 and negative=0 nothing would be trained; set one of them")
        refuse(sample=(self.sample or 0) >= 1)
        return dict(  # noqa: C408
            objective=objective,
            architecture="skipgram" if self.sg else "cbow",
            dim=self.vector_size,
            window=self.window,
            shrink_window=bool(self.shrink_windows),
            min_count=self.min_count,
            max_vocab=self.max_final_vocab,
            sample=self.sample or 0,
            negative=self.negative or 1,
            noise_exponent=self.ns_exponent,
            learning_rate=(self.alpha, self.min_alpha),
            epochs=self.epochs,
            threads=min(count_threads(self.workers), count_threads()),
            seed=secrets.randbits(32) if self.seed is None else int(self.seed) + self.train_count,
            deterministic=self._is_seeded,
        )

    @property
    def _is_seeded(self) -> bool:
        return self.seed is not None and not isinstance(self.seed, _DefaultSeed)

    def _read(self, sentences: Any, corpus_file: PathLike | None) -> Corpus:
        if (sentences is None) == (corpus_file is None):
            raise TypeError("give either an iterable of sentences or corpus_file")
        source = fastest_source(sentences) if corpus_file is None else corpus_file
        # gensim takes every file for lines of words. Only one that is named as a table is not.
        is_table = isinstance(source, str | os.PathLike) and content_suffix(source) in TABLE_SUFFIXES
        return Corpus(source, tokenizer="whitespace", verbatim=not is_table, padding=None, progress=False)

    def _count(self, corpus: Corpus) -> Corpus:
        self.corpus_count, self.corpus_total_words = corpus.n_sentences, corpus.n_tokens
        return corpus

    def _publish(self, model: Model, writable: bool = True) -> None:
        self._model = model
        self.wv.adopt(model.vectors, model.counts, copy=writable)

    @property
    def native(self) -> Model:
        """This model as a `csg.Model`, with any changes made to `wv`'s vectors."""
        if self._model is None:
            raise RuntimeError("there is no vocabulary yet; call build_vocab first")
        if self.wv.index_to_key != self._model.words:
            raise RuntimeError("wv's keys were changed by hand; add words with build_vocab(update=True)")
        vectors = Vectors(self.wv.index_to_key, self.wv.vectors)
        return replace(self._model, vectors=vectors, blocks=self._model.blocks | {INPUTS: vectors.matrix})

    @property
    def syn1neg(self) -> Floats:
        return self.native.output_vectors

    @property
    def syn1(self) -> Floats | None:
        return self.native.node_vectors

    def build_vocab(
        self,
        corpus_iterable: Any = None,
        corpus_file: PathLike | None = None,
        update: bool = False,
        progress_per: int = 10_000,
        keep_raw_vocab: bool = False,
        trim_rule: Any = None,
        **kwargs: Any,
    ) -> None:
        refuse(keep_raw_vocab=keep_raw_vocab, trim_rule=trim_rule, **dict.fromkeys(kwargs, True))
        options, init = self._options(), self.native if update else None
        self._publish(csg.untrained(self._count(self._read(corpus_iterable, corpus_file)), init=init, **options))

    def train(
        self,
        corpus_iterable: Any = None,
        corpus_file: PathLike | None = None,
        total_examples: int | None = None,
        total_words: int | None = None,
        epochs: int | None = None,
        start_alpha: float | None = None,
        end_alpha: float | None = None,
        word_count: int = 0,
        queue_factor: int = 2,
        report_delay: float = 1.0,
        compute_loss: bool = False,
        callbacks: Sequence[CallbackAny2Vec] = (),
        **kwargs: Any,
    ) -> tuple[int, int]:
        """Returns the tokens trained on and the tokens read. The totals are counted, not taken from the arguments."""
        refuse(word_count=word_count, **dict.fromkeys(kwargs, True))
        if epochs is None:
            raise ValueError("give epochs, such as epochs=model.epochs")
        self.alpha, self.min_alpha, self.epochs = start_alpha or self.alpha, end_alpha or self.min_alpha, epochs
        self.compute_loss = compute_loss
        model, corpus = self.native, self._read(corpus_iterable, corpus_file)
        try:
            self._fit(corpus, callbacks or ())
        except NoPairsError:
            if not self.train_count:
                raise
            warnings.warn("no sentence holds two known words, so the model is unchanged", stacklevel=2)
            return 0, corpus.n_tokens * epochs
        rows = corpus.rows_in(model.vectors.index)
        kept = corpus.counts[rows >= 0] @ keep_chances(model.counts, self.sample or 0)[rows[rows >= 0]]
        return math.ceil(kept) * epochs, corpus.n_tokens * epochs

    def _fit(self, corpus: Corpus, callbacks: Sequence[CallbackAny2Vec]) -> None:
        def tell(*events: str) -> None:
            for event in events:
                for callback in callbacks:
                    getattr(callback, event)(self)

        def publish(model: Model, writable: bool) -> None:
            self._publish(model, writable)
            self.running_training_loss = sum(record.loss * record.pairs for record in model.history if record.pairs)

        def between_epochs(model: Model, record: Epoch) -> None:
            publish(model, False)
            tell("on_epoch_end", *["on_epoch_begin"] * (record.epoch != model.options.epochs))

        arguments = self._options()
        if self._model is not None:
            self.running_training_loss = 0.0
            tell("on_train_begin", "on_epoch_begin")
            init = self.native
            locks = np.resize(self.wv.vectors_lockf, len(init.words))
            refuse(vectors_lockf=not np.isin(locks, (0, 1)).all())
            frozen = [init.words[row] for row in np.flatnonzero(locks == 0)]
            arguments |= {"init": init, "freeze": frozen, "update_vocabulary": False}
        try:
            model = csg.train(corpus, callbacks=[between_epochs] if callbacks else [], progress=False, **arguments)
        except NothingLearntError as error:  # gensim lets it pass, and its users often train again
            model = error.model
        publish(model, True)
        self.train_count += 1
        self.total_train_time += sum(record.seconds for record in model.history)
        tell("on_train_end")

    def get_latest_training_loss(self) -> float:
        """The loss summed over the latest call of `train` so far."""
        return self.running_training_loss

    def save(self, fname_or_handle: PathLike) -> None:
        """Writes a csg model file, not a pickle."""
        tensors, facts = self.native.contents()
        values = {name: np.asarray(getattr(self, name)).tolist() for name in _SETTINGS + _TOTALS}
        save_tensors(fname_or_handle, "model", tensors, facts | {"gensim": values | {"is_seeded": self._is_seeded}})

    @classmethod
    def load(cls, fname: PathLike, mmap: str | None = None) -> "Word2Vec":
        refuse(mmap=mmap not in (None, "r"))
        with open_tensors(fname, "model", mmap=mmap is not None) as file:
            if values := file.facts.get("gensim"):
                if values["seed"] is not None and not values.get("is_seeded"):
                    values["seed"] = _DefaultSeed(values["seed"])
                loaded = cls(**{name: values[name] for name in _SETTINGS})
                vars(loaded).update({name: values[name] for name in _TOTALS})
                loaded._publish(Model.from_file(file), writable=mmap is None)
                return loaded
        raise ValueError(f"{fname} was not saved by Word2Vec.save; open it with csg.load or KeyedVectors.load")
