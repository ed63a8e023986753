"""What gensim's Word2Vec and FastText share: their settings as csg's options, the vocabulary, and training."""

import logging
import math
import secrets
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

import csg
from csg._kernels import count_threads
from csg._types import PathLike
from csg.compat.gensim.arguments import NoVocabularyError, refuse, whole
from csg.compat.gensim.models.callbacks import CallbackAny2Vec
from csg.compat.gensim.models.keyedvectors import KeyedVectors
from csg.compat.gensim.passes import Passes
from csg.compat.gensim.vocabulary import TrimRule, kept_words
from csg.corpus import Corpus
from csg.corpus.text import keep_chances
from csg.engine.layout import INPUTS, OUTPUTS
from csg.engine.tree import with_words_in_order
from csg.model import Epoch, Model
from csg.training.job import NoPairsError
from csg.training.learning import NothingLearntError
from csg.training.loop import Callback
from csg.training.vocabulary import TooFewWordsError
from csg.vectors import Vectors

logger = logging.getLogger(__name__)
LEAST_RATE = 1e-30  # in place of a callback's rate of zero, which csg would refuse


class DefaultSeed(int):
    """Tells gensim's default from a seed that the caller gave, and so expects to repeat the run."""


def _counts_of(corpus: Corpus) -> dict[Any, int]:
    return dict(zip(corpus.words, corpus.counts.tolist(), strict=True))


class Trainer:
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

    def _begin(self, sentences: Any, corpus_file: PathLike | None, rule: TrimRule | None, callbacks: Any) -> None:
        self.raw_vocab: dict[Any, int] = {}
        self.effective_min_count, self._kept = self.min_count, dict[Any, int]()
        csg.Options(**self._options())
        if self.hs and self.negative > 0:
            logger.warning("hs=1 with negative=%s trains both objectives; set negative=0 for one", self.negative)
        if sentences is None and corpus_file is None:
            return
        corpus = self._scan(passes := Passes(sentences, corpus_file, bool(callbacks)))
        # csg chooses the words as it trains, unless they must be known first.
        if callbacks or rule or (self.sample or 0) >= 1:
            self._build(_counts_of(corpus), rule, False)
            self.native  # noqa: B018 (says if there are too few words)
        self._fit(passes, callbacks or (), is_read=not callbacks)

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

    def _scan(self, passes: Passes) -> Corpus:
        passes.advance()
        corpus = passes.corpus
        self.corpus_count, self.corpus_total_words = corpus.n_sentences, corpus.n_tokens
        logger.info("collected %s", corpus)
        return corpus

    def _build(self, counts: Mapping[Any, int], rule: TrimRule | None, update: bool, **more: Any) -> None:
        self.raw_vocab = dict(counts)
        self.prepare_vocab(update, trim_rule=rule, **more)
        self.prepare_weights(update)

    def build_vocab(
        self,
        corpus_iterable: Any = None,
        corpus_file: PathLike | None = None,
        update: bool = False,
        progress_per: int = 10_000,
        keep_raw_vocab: bool = False,
        trim_rule: TrimRule | None = None,
        **kwargs: Any,
    ) -> None:
        refuse(dry_run=kwargs.get("dry_run"))
        counts = _counts_of(self._scan(Passes(corpus_iterable, corpus_file)))
        self._build(counts, trim_rule, update, keep_raw_vocab=keep_raw_vocab, **kwargs)

    def build_vocab_from_freq(
        self,
        word_freq: Mapping[Any, int],
        keep_raw_vocab: bool = False,
        corpus_count: int | None = None,
        trim_rule: TrimRule | None = None,
        update: bool = False,
    ) -> None:
        self.corpus_count = corpus_count or 0
        self._build(word_freq, trim_rule, update, keep_raw_vocab=keep_raw_vocab)

    def scan_vocab(
        self,
        corpus_iterable: Any = None,
        corpus_file: PathLike | None = None,
        progress_per: int = 10_000,
        workers: int | None = None,
        trim_rule: TrimRule | None = None,
    ) -> tuple[int, int]:
        """The first of `build_vocab`'s three steps. It fills `raw_vocab`, and returns the tokens and sentences read."""
        corpus = self._scan(Passes(corpus_iterable, corpus_file))
        self.raw_vocab = _counts_of(corpus)
        return corpus.n_tokens, corpus.n_sentences

    def prepare_vocab(
        self,
        update: bool = False,
        keep_raw_vocab: bool = False,
        trim_rule: TrimRule | None = None,
        min_count: int | None = None,
        sample: float | None = None,
        dry_run: bool = False,
    ) -> dict[str, int]:
        """The second, which chooses the words."""
        raw, options, known = self.raw_vocab, self._options(), self.native.vectors.index if update else {}
        least = options["min_count"] if min_count is None else min_count
        kept, self.effective_min_count = kept_words(raw, least, options["max_vocab"], trim_rule, known)
        counts = np.array(list(kept.values()), np.int64)
        chances = keep_chances(counts, options["sample"] if sample is None else sample)
        if not dry_run:
            self._kept, self.raw_vocab, self.min_count = kept, raw if keep_raw_vocab else {}, least
            self.sample = self.sample if sample is None else sample
        logger.info("min_count=%s keeps %d of %d words", self.effective_min_count, len(kept), len(raw))
        return {
            "drop_unique": len(raw) - len(kept),
            "retain_total": int(counts.sum()),
            "downsample_unique": int(np.count_nonzero(chances < 1)),
            "downsample_total": int(chances @ counts),
            "num_retained_words": len(kept),
        }

    def prepare_weights(self, update: bool = False) -> None:
        """The third, which gives them vectors."""
        kept, self._kept = self._kept, {}
        if len(kept) >= (1 if update else 2):
            options: dict[str, Any] = self._options() | {"min_count": 1, "max_vocab": None}
            self._publish(csg.untrained(Corpus.from_counts(kept), init=self.native if update else None, **options))
        elif not update:  # which is an error only in training
            self._model = None
            self.wv.adopt(Vectors(kept, np.zeros((len(kept), whole(self.vector_size)))), np.array([*kept.values()]))

    def reset_from(self, other_model: "Trainer") -> None:
        """Start afresh with another model's words and counts."""
        self._kept = dict(zip(other_model.wv.index_to_key, other_model.wv._counts.tolist(), strict=True))
        self.corpus_count, self.corpus_total_words = other_model.corpus_count, other_model.corpus_total_words
        self.prepare_weights()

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
        model, passes = self.native, Passes(corpus_iterable, corpus_file, bool(callbacks))
        self.alpha = self.alpha if start_alpha is None else start_alpha
        self.min_alpha = self.min_alpha if end_alpha is None else end_alpha
        self.epochs, self.compute_loss = whole(epochs), compute_loss
        if self.alpha > self.min_alpha_yet_reached:
            logger.warning("alpha=%g is above the %g that training has reached", self.alpha, self.min_alpha_yet_reached)
        try:
            self._fit(passes, callbacks or ())
        except NoPairsError:
            if not self.train_count:
                raise
            warnings.warn("no sentence holds two known words, so the model is unchanged", stacklevel=2)
            return 0, passes.corpus.n_tokens * self.epochs
        corpus = passes.corpus
        rows = corpus.rows_in(model.vectors.index)
        kept = corpus.counts[rows >= 0] @ keep_chances(model.counts, self._options()["sample"])[rows[rows >= 0]]
        return math.ceil(kept) * self.epochs, corpus.n_tokens * self.epochs

    def _fit(self, passes: Passes, callbacks: Sequence[CallbackAny2Vec], is_read: bool = False) -> None:
        """csg plans a run beforehand, so a change between two epochs ends one run and starts another."""

        def tell(*events: str) -> None:
            for event in events:
                for callback in callbacks:
                    getattr(callback, event)(self)

        def between_epochs(model: Model, record: Epoch) -> bool:
            is_last, is_steered = record.epoch == model.options.epochs, False
            if callbacks:
                self._take(model, [record])
                self.min_alpha_yet_reached = self._rate_at((done + record.epoch) / epochs)
                planned = self._steering()
                tell("on_epoch_end", *["on_epoch_begin"] * (not is_last))
                is_steered = self._steering() != planned or not np.array_equal(self.wv.vectors, model.input_vectors)
            return not is_last and (passes.advance() or is_steered)

        self.running_training_loss = 0.0
        tell("on_train_begin", "on_epoch_begin")
        if not is_read:
            passes.advance()
        options, hooks = self._options(), [between_epochs] if callbacks or passes.may_change else []
        done, epochs = 0, options["epochs"]
        while True:
            model = self._run(passes.corpus, options, hooks)
            if not callbacks:
                self._take(model, model.history)
            if (done := done + len(model.history)) == epochs:
                break
            rates = max(self._rate_at(done / epochs), LEAST_RATE), max(self.min_alpha, 0)
            options |= {name: self._options()[name] for name in ("window", "negative")}
            options |= {"epochs": epochs - done, "learning_rate": rates, "seed": options["seed"] + 2**20}
        self.train_count += 1
        self.min_alpha_yet_reached = min(self.min_alpha_yet_reached, self.min_alpha)
        tell("on_train_end")

    def _rate_at(self, share_done: float) -> float:
        return self.alpha + (self.min_alpha - self.alpha) * share_done

    def _steering(self) -> tuple[object, ...]:
        """What a callback may change, other than the vectors and the corpus."""
        return self.alpha, self.min_alpha, self.window, self.negative, self.wv._locks.tobytes()

    def _run(self, corpus: Corpus, options: dict[str, Any], hooks: Sequence[Callback]) -> Model:
        if self._model is not None:
            init, locks = self.native, self.wv._locks
            refuse(vectors_lockf=not np.isin(locks, (0, 1)).all())
            frozen = [init.words[row] for row in np.flatnonzero(locks == 0)]
            options = options | {"init": init, "freeze": frozen, "update_vocabulary": False}
        try:
            return csg.train(corpus, callbacks=hooks, progress=False, **options)
        except NothingLearntError as error:  # gensim lets it pass, and its users often train again
            return error.model
        except TooFewWordsError as error:
            raise NoVocabularyError(str(error)) from None

    def _take(self, model: Model, records: list[Epoch]) -> None:
        self._publish(model)
        self.running_training_loss += sum(record.loss * record.pairs for record in records if record.pairs)
        self.total_train_time += sum(record.seconds for record in records)

    def get_latest_training_loss(self) -> float:
        """The loss summed over the latest call of `train` so far, or since `running_training_loss` was last set."""
        return self.running_training_loss
