"""The training of gensim's Word2Vec and FastText, with its callbacks."""

import logging
import math
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

import csg
from csg._types import PathLike
from csg.compat.gensim.arguments import NoVocabularyError, refuse, whole
from csg.compat.gensim.building import Builder, counts_of
from csg.compat.gensim.models.callbacks import CallbackAny2Vec
from csg.compat.gensim.passes import Passes
from csg.compat.gensim.vocabulary import TrimRule
from csg.corpus import Corpus
from csg.corpus.text import keep_chances
from csg.model import Epoch, Model
from csg.training.job import NoPairsError
from csg.training.learning import NothingLearntError
from csg.training.loop import Callback
from csg.training.vocabulary import TooFewWordsError

logger = logging.getLogger(__name__)
LEAST_RATE = 1e-30  # in place of a callback's rate of zero, which csg would refuse


class Trainer(Builder):
    def _begin(self, sentences: Any, corpus_file: PathLike | None, rule: TrimRule | None, callbacks: Any) -> None:
        self.raw_vocab, self.effective_min_count, self._kept = {}, self.min_count, {}
        csg.Options(**self._options())
        if self.hs and self.negative > 0:
            logger.warning("hs=1 with negative=%s trains both objectives; set negative=0 for one", self.negative)
        if sentences is None and corpus_file is None:
            return
        corpus = self._scan(passes := Passes(sentences, corpus_file, bool(callbacks)))
        # csg chooses the words as it trains, unless they must be known first.
        if callbacks or rule or (self.sample or 0) >= 1:
            self._build(counts_of(corpus), rule, False)
            self.native  # noqa: B018 (says if there are too few words)
        self._fit(passes, callbacks or (), is_read=not callbacks)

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
