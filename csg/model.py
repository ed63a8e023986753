"""The Model: a vocabulary, its matrices, and the file that holds them."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike

from csg import reference
from csg._types import Array, Floats, PathLike, Word
from csg.corpus import Corpus, Reading
from csg.corpus.corpus import Report
from csg.files import TensorFile, open_tensors, save_tensors
from csg.objectives.logistic import noise_distribution, tree_log_probabilities
from csg.objectives.loss import mean_loss
from csg.objectives.text import Text
from csg.objectives.weights import Weights
from csg.options import Options
from csg.settings import field_names, reject_unknown
from csg.vectors import Vectors
from csg.vectors.vectors import as_matrix


@dataclass(frozen=True)
class Epoch:
    """The record of one epoch. `record["loss"]` works too."""

    epoch: int  # from 1
    loss: float  # the mean for a pair, as the epoch went
    pairs: float
    tokens: int  # of the corpus, before any were dropped
    seconds: float

    def __getitem__(self, name: str) -> Any:
        return asdict(self)[name]


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """What `csg.train` returns. Its arrays are read-only, with a row for each of `words`."""

    vectors: Vectors
    """The vectors to use: the input vectors, or for the counts solver a blend of both matrices."""
    matrices: tuple[Floats, ...]
    counts: Array
    options: Options
    reading: Reading = field(default_factory=Reading)
    history: list[Epoch] = field(default_factory=list)
    tree_counts: Array | None = None
    """For hierarchical softmax, the counts that its Huffman tree is built from."""
    report: Report | None = None
    """The tokens that training read, kept and dropped."""

    def __post_init__(self) -> None:
        for matrix in self.matrices:
            matrix.flags.writeable = False

    @classmethod
    def from_arrays(
        cls, words: Iterable[Word], input_vectors: ArrayLike, output_vectors: ArrayLike, **options: Any
    ) -> "Model":
        """A softmax model with copies of these two (words, dim) matrices. `options` may set `window` and so on."""
        reject_unknown(options, field_names(Options))
        inputs, outputs = (as_matrix(np.array(matrix)) for matrix in (input_vectors, output_vectors))
        if inputs.shape != outputs.shape:
            raise ValueError(f"the matrices must both be (words, dim), not {inputs.shape} and {outputs.shape}")
        if not (np.isfinite(inputs).all() and np.isfinite(outputs).all()):
            raise ValueError("the matrices hold NaN or infinity")
        chosen = Options(**{"objective": "softmax", **options, "dim": inputs.shape[1]})
        if chosen.uses("hierarchical"):
            raise ValueError("a hierarchical model needs its tree, so it cannot be made from two arrays")
        return cls(Vectors(words, inputs), (inputs, outputs), np.zeros(len(inputs), np.int64), chosen)

    def __repr__(self) -> str:
        return f"<Model of {len(self.words):,} words x {self.options.dim}, objective={self.options.objective!r}>"

    @property
    def words(self) -> list[Word]:
        return self.vectors.words

    @property
    def input_vectors(self) -> Floats:
        """W, as trained."""
        return self.matrices[0]

    @property
    def output_vectors(self) -> Floats:
        """W', as trained. For hierarchical softmax alone, these are the `node_vectors`."""
        return self.matrices[1]

    @property
    def node_vectors(self) -> Floats | None:
        """For hierarchical softmax, the tree's inner nodes from the root down, and then one unused row."""
        return None if self.tree_counts is None else self.matrices[-1]

    @property
    def is_blended(self) -> bool:
        """Whether `vectors` are other than the input vectors."""
        matrix, inputs = self.vectors.matrix, self.input_vectors
        return not (np.may_share_memory(matrix, inputs) or np.array_equal(matrix, inputs))

    @overload
    def predict_context(self, word: Word) -> Array: ...
    @overload
    def predict_context(self, word: Word, topn: int) -> list[tuple[Word, float]]: ...
    def predict_context(self, word: Word, topn: int | None = None) -> Array | list[tuple[Word, float]]:
        """The chance of each of `words` in the window of `word`; with `topn`, the likeliest [(word, chance), ...].

        Negative sampling learns scores relative to the noise, so the noise distribution is put back in.
        """
        hidden = self.input_vectors[self.vectors.row_of(word)]
        scores = (self.matrices[-1] @ hidden).astype(np.float64)
        if self.tree_counts is not None:
            scores = tree_log_probabilities(scores, self.tree_counts)
        elif self.options.uses("negative"):
            scores += np.log(noise_distribution(self.counts, self.options.noise_exponent) + 1e-300)
        chances = reference.softmax(scores)
        if topn is None:
            return chances
        return [(self.words[row], float(chances[row])) for row in np.argsort(-chances, kind="stable")[: max(topn, 0)]]

    def loss(self, corpus: Any, **options: Any) -> float:
        """The objective's mean loss for a pair of `corpus`, on the scale of `history`; exact for the softmax.

        Text is read, subsampled and windowed as in training, and unknown words are dropped.
        `options` may change `window`, `shrink_window` and `sample`.
        """
        reject_unknown(options, ["window", "shrink_window", "sample"])
        chosen = replace(self.options, **options)
        if not isinstance(corpus, Corpus):
            corpus = Corpus(corpus, **vars(self.reading), progress=False)
        text = Text.build(corpus.ids, corpus.rows_in(self.vectors.index), self.counts, chosen.sample)
        weights = Weights(len(self.words), chosen)
        for target, matrix in zip(weights.matrices, self.matrices, strict=True):
            target[:] = matrix
        return mean_loss(weights, text, chosen, self.counts, self.tree_counts)

    def save(self, path: PathLike) -> None:
        """Write a safetensors file. Any file already there is replaced only once the new one is whole."""
        save_tensors(path, "model", *self.contents())

    def contents(self) -> tuple[dict[str, Array], dict[str, Any]]:
        """The tensors and the facts of the model file."""
        tensors = self.vectors.contents() | dict(zip(_MATRIX_NAMES, self.matrices, strict=False))
        if not self.is_blended:
            del tensors["vectors"]
        tensors["counts"] = self.counts
        if self.tree_counts is not None:
            tensors["tree_counts"] = self.tree_counts
        return tensors, {
            "options": self.options.to_json(),
            "reading": self.reading.to_json(),
            "history": [asdict(record) for record in self.history],
            "report": self.report and asdict(self.report),
        }

    @classmethod
    def from_file(cls, file: TensorFile) -> "Model":
        options, vectors = Options(**file.facts["options"]), Vectors.from_file(file)
        names = _MATRIX_NAMES[: 3 if isinstance(options.objective, tuple) else 2]
        tree_counts = _counts(file, "tree_counts", len(vectors), 1) if options.uses("hierarchical") else None
        return cls(
            vectors,
            tuple(file.array(name, np.float32, len(vectors), options.dim) for name in names),
            _counts(file, "counts", len(vectors), 0),
            options,
            Reading.from_json(file.facts["reading"]),
            [Epoch(**record) for record in file.facts["history"]],
            tree_counts,
            file.facts["report"] and Report(**file.facts["report"]),
        )


_MATRIX_NAMES = ("input_vectors", "output_vectors", "node_vectors")


def _counts(file: TensorFile, name: str, length: int, least: int) -> Array:
    counts = file.array(name, np.int64, length)
    if counts.min() < least or counts.sum(dtype=np.float64) > 2**62:
        raise ValueError(f"{name} are out of range")
    return counts


def vectors_of(source: Model | Vectors) -> Vectors:
    return source.vectors if isinstance(source, Model) else source


def load(path: PathLike) -> Model:
    """Open a model or a checkpoint, by memory map. For other tools' files, use `Vectors.load`."""
    with open_tensors(path, "model", "checkpoint") as file:
        return Model.from_file(file)
