"""gensim's Word2Vec, and its file readers."""

from collections.abc import Iterable, Sequence
from typing import Any, NoReturn, Self

import numpy as np

from csg import reference
from csg._types import Array, Floats, PathLike, Word
from csg.compat.gensim.arguments import WrongLoadError, refuse, whole
from csg.compat.gensim.models.callbacks import CallbackAny2Vec
from csg.compat.gensim.models.keyedvectors import KeyedVectors
from csg.compat.gensim.saving import Contents, SaveLoad
from csg.compat.gensim.sentences import LineSentence, PathLineSentences, Text8Corpus
from csg.compat.gensim.settings import DefaultSeed
from csg.compat.gensim.trainer import Trainer
from csg.compat.gensim.vocabulary import TrimRule
from csg.engine.logistic import noise_distribution
from csg.files.native import TensorFile
from csg.model import Model

__all__ = ["KeyedVectors", "LineSentence", "PathLineSentences", "Text8Corpus", "Word2Vec"]

DEFAULT_SEED = DefaultSeed(1)
_SETTINGS = (
    "vector_size", "alpha", "window", "min_count", "sample", "seed", "workers", "min_alpha", "sg", "hs", "negative",
    "ns_exponent", "epochs", "max_final_vocab", "max_vocab_size", "shrink_windows",
)  # fmt: skip
_STATE = (
    "compute_loss", "comment", "corpus_count", "corpus_total_words", "train_count", "total_train_time",
    "running_training_loss", "effective_min_count", "min_alpha_yet_reached",
)  # fmt: skip


def _load_on_instance(*_: Any, **__: Any) -> NoReturn:
    raise WrongLoadError("load would not change this model, so call it on the class: model = Word2Vec.load(path)")


class Word2Vec(Trainer, SaveLoad):
    """gensim's arguments and defaults, so CBOW unless `sg=1`. `batch_words` and `hashfxn` change nothing."""

    KINDS = ("model",)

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
        seed: int | None = DEFAULT_SEED,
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
        trim_rule: TrimRule | None = None,
        sorted_vocab: int = 1,
        batch_words: int = 10_000,
        compute_loss: bool = False,
        callbacks: Sequence[CallbackAny2Vec] = (),
        comment: str | None = None,
        max_final_vocab: int | None = None,
        shrink_windows: bool = True,
    ) -> None:
        refuse(cbow_mean=not (cbow_mean or sg), null_word=null_word, sorted_vocab=not sorted_vocab)
        self.vector_size = self.layer1_size = whole(vector_size)
        self.window, self.shrink_windows = whole(window), shrink_windows
        self.alpha, self.min_alpha, self.epochs = alpha, min_alpha, whole(epochs)
        self.min_count, self.max_vocab_size, self.max_final_vocab = min_count, max_vocab_size, max_final_vocab
        self.sg, self.hs, self.negative, self.ns_exponent, self.sample = sg, hs, whole(negative), ns_exponent, sample
        self.seed, self.workers, self.compute_loss, self.comment = seed, whole(workers), compute_loss, comment
        self.cbow_mean, self.null_word, self.sorted_vocab = cbow_mean, null_word, sorted_vocab
        self.hashfxn, self.batch_words = hashfxn, batch_words
        self.__dict__.setdefault("wv", KeyedVectors(vector_size))
        self.__dict__["load"] = _load_on_instance
        self._begin(sentences, corpus_file, trim_rule, callbacks)

    def __str__(self) -> str:
        return f"{type(self).__name__}<vocab={len(self.wv)}, vector_size={self.wv.vector_size}, alpha={self.alpha}>"

    def _block(self, name: str, is_used: object) -> Model:
        """An AttributeError, as in gensim, if that objective has no matrix."""
        if self._model is None or not is_used:
            raise AttributeError(f"this model has no {name}")
        return self._model if self.wv.index_to_key == self._model.words else self.native

    @property
    def syn1neg(self) -> Floats:
        return self._block("syn1neg", self.negative).output_vectors

    @property
    def syn1(self) -> Floats | None:
        return self._block("syn1", self.hs).node_vectors

    @property
    def cum_table(self) -> Array:
        """The noise distribution, summed up to 2³¹ - 1."""
        shares = np.cumsum(noise_distribution(self.wv._counts, self.ns_exponent))
        return np.asarray(np.rint(shares * (2**31 - 1)), np.uint32)

    def init_sims(self, replace: bool = False) -> None:
        self.wv.init_sims(replace)

    def predict_output_word(self, context_words_list: Iterable[Any], topn: int = 10) -> list[tuple[Word, float]] | None:
        """The softmax of the scores, as gensim has it. `native.recommend` also allows for the words' frequencies."""
        if not self.negative or self._model is None:
            raise RuntimeError("predict_output_word needs a model that was trained with negative sampling")
        if not (rows := [self.wv.get_index(word) for word in context_words_list if self.wv.has_index_for(word)]):
            return None
        chances = reference.softmax(self.syn1neg @ self.wv.vectors[rows].mean(axis=0))
        return self.wv.native.best_of(chances.astype(np.float32), whole(topn))

    def score(
        self,
        sentences: Iterable[Iterable[Any]],
        total_sentences: int = 1_000_000,
        chunksize: int = 100,
        queue_factor: int = 2,
        report_delay: float = 1,
    ) -> Floats:
        """Each sentence's log likelihood under hierarchical softmax, with whole windows and no subsampling."""
        if (tree := self.native.tree) is None:
            raise RuntimeError("score needs a model that was trained with hs=1")
        inputs, nodes, totals = self.wv.vectors, np.asarray(self.syn1), []
        for sentence in sentences:
            rows, total = [self.wv.key_to_index[word] for word in sentence if word in self.wv.key_to_index], 0.0
            for centre, context in reference.windows(rows, self.window):
                path, labels = reference.tree_path(tree, centre)
                scores = (inputs[context] if self.sg else inputs[context].mean(axis=0)) @ nodes[path].T
                total -= np.logaddexp(0, scores * (1 - 2 * np.array(labels))).sum()
            totals.append(total)
        return np.array(totals, np.float32)

    def _more_settings(self) -> dict[str, Any]:
        """Those of a subclass, by which `load` tells its files apart."""
        return {}

    def _contents(self) -> Contents:
        tensors, facts = self.native.contents()
        values = {name: getattr(self, name) for name in _SETTINGS + _STATE} | self._more_settings()
        values = {name: np.asarray(value).tolist() for name, value in values.items()}
        return tensors | self.wv._attributes(), facts | {"gensim": values | {"is_seeded": self._is_seeded}}

    @classmethod
    def _from_file(cls, file: TensorFile) -> Self | None:
        """As in gensim, `Word2Vec.load` opens a FastText model too."""
        if not (values := file.facts.get("gensim")):
            return None
        kind, more = cls, {name: values[name] for name in ("min_n", "max_n", "bucket") if name in values}
        if more and cls is Word2Vec:
            kind = next(each for each in cls.__subclasses__() if each.__name__ == "FastText")
        if values["seed"] is not None and not values.get("is_seeded"):
            values["seed"] = DefaultSeed(values["seed"])
        loaded = kind(**{name: values[name] for name in _SETTINGS if name in values}, **more)
        if loaded._more_settings().keys() != more.keys():
            return None
        loaded.__dict__.update({name: values[name] for name in _STATE if name in values})
        loaded._publish(Model.from_file(file), writable=not file.mmap)
        loaded.wv._restore_attributes(file)
        return loaded
