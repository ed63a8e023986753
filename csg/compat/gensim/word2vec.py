"""gensim's Word2Vec."""

import math
import secrets
import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from csg._kernels import count_threads
from csg._types import Floats, PathLike
from csg.compat.gensim.keyed_vectors import KeyedVectors
from csg.compat.gensim.sentences import fastest_source
from csg.compat.gensim.unsupported import refuse
from csg.corpus import Corpus
from csg.corpus.corpus import Report
from csg.files import open_tensors, save_tensors
from csg.model import Epoch, Model
from csg.options import Options
from csg.training.group import Group
from csg.training.loop import run
from csg.training.start import Start
from csg.training.vocabulary import Vocabulary, choose_vocabulary, counts_by_row
from csg.vectors import Vectors

_SETTINGS = (
    "vector_size", "alpha", "window", "min_count", "sample", "seed", "workers", "min_alpha", "sg", "hs", "negative",
    "ns_exponent", "epochs", "compute_loss", "comment", "max_final_vocab", "shrink_windows",
)  # fmt: skip
_TOTALS = ("corpus_count", "corpus_total_words", "train_count", "total_train_time", "running_training_loss")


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
        seed: int | None = 1,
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
        options = self._options()
        self.wv = KeyedVectors(vector_size)
        if sentences is not None or corpus_file is not None:
            self._fit(self._start_with_new_words(self._read(sentences, corpus_file), options, None), callbacks or ())

    def _options(self) -> Options:
        objective = ("hierarchical",) * bool(self.hs) + ("negative",) * (self.negative != 0)
        if not objective:
            raise ValueError("with hs=0 and negative=0 nothing would be trained; set one of them")
        refuse(sample=(self.sample or 0) >= 1)
        return Options(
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
        )

    def _read(self, sentences: Any, corpus_file: PathLike | None) -> Corpus:
        if (sentences is None) == (corpus_file is None):
            raise TypeError("give either an iterable of sentences or corpus_file")
        return Corpus(fastest_source(sentences) if corpus_file is None else corpus_file, padding=None, progress=False)

    def _start_with_new_words(self, corpus: Corpus, options: Options, init: Model | None) -> Start:
        self.corpus_count, self.corpus_total_words = corpus.n_sentences, corpus.n_tokens
        return Start(corpus, choose_vocabulary(corpus, options, init, Group()), options, init, [])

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
        return replace(self._model, vectors=vectors, matrices=(vectors.matrix, *self._model.matrices[1:]))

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
        self._publish(
            self._start_with_new_words(self._read(corpus_iterable, corpus_file), options, init).model([], True)
        )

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
        options, model, corpus = self._options(), self.native, self._read(corpus_iterable, corpus_file)
        rows = corpus.rows_in(model.vectors.index)
        seen = counts_by_row(corpus, rows, len(model.words))
        report = Report(corpus.n_tokens, int(seen.sum()), len(corpus.counts), int(np.count_nonzero(seen)))
        # build_vocab has counted these words already, and gensim subsamples by those counts.
        vocabulary = Vocabulary(model.words, rows, model.counts, model.counts, report)
        locks = np.resize(self.wv.vectors_lockf, len(model.words))
        refuse(vectors_lockf=not np.isin(locks, (0, 1)).all())
        start = Start(corpus, vocabulary, options, model, np.flatnonzero(locks == 0).tolist())
        if self.train_count and not start.text.has_pairs():
            warnings.warn("no sentence holds two known words, so the model is unchanged", stacklevel=2)
            return 0, corpus.n_tokens * epochs
        self._fit(start, callbacks or ())
        kept = seen @ (start.text.kept_counts / np.maximum(model.counts, 1))
        return math.ceil(kept) * epochs, corpus.n_tokens * epochs

    def _fit(self, start: Start, callbacks: Sequence[CallbackAny2Vec]) -> None:
        def tell(*events: str) -> None:
            for event in events:
                for callback in callbacks:
                    getattr(callback, event)(self)

        def publish(model: Model, writable: bool) -> None:
            self._publish(model, writable)
            self.running_training_loss = sum(record.loss * record.pairs for record in model.history if record.pairs)

        def between_epochs(model: Model, record: Epoch) -> None:
            publish(model, False)
            tell("on_epoch_end", *["on_epoch_begin"] * (record.epoch != start.options.epochs))

        if callbacks:
            publish(start.model([]), False)
            tell("on_train_begin", "on_epoch_begin")
        model = run(start, Group(), callbacks=[between_epochs] if callbacks else [], progress=False)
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
        save_tensors(fname_or_handle, "model", tensors, facts | {"gensim": values})

    @classmethod
    def load(cls, fname: PathLike, mmap: str | None = None) -> "Word2Vec":
        refuse(mmap=mmap not in (None, "r"))
        with open_tensors(fname, "model") as file:
            if values := file.facts.get("gensim"):
                loaded = cls(**{name: values[name] for name in _SETTINGS})
                vars(loaded).update({name: values[name] for name in _TOTALS})
                loaded._publish(Model.from_file(file), writable=mmap is None)
                return loaded
        raise ValueError(f"{fname} was not saved by Word2Vec.save; open it with csg.load or KeyedVectors.load")
