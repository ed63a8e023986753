"""The Model: a vocabulary, its matrices, and the file that holds them."""

from collections.abc import Collection, Iterable
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike

from csg import reference
from csg._kernels import count_threads
from csg._kernels.arrays import is_finite
from csg._types import Array, Floats, PathLike, Word
from csg._validation import checked, reject_unknown, setting_names
from csg.corpus import Corpus, Reading
from csg.corpus.corpus import Report
from csg.corpus.text import MAX_BASKET, Text, keep_chances, window_radius
from csg.engine.layout import INPUTS, NODES, OUTPUTS, Weights, block_lengths
from csg.engine.logistic import noise_distribution
from csg.engine.loss import mean_loss
from csg.engine.tree import check_tree, log_probabilities
from csg.files.native import TensorFile, check_name, open_tensors, save_tensors
from csg.options import Options
from csg.plan import Plan
from csg.summary import reading_lines, training_line
from csg.vectors import Vectors
from csg.vectors.arguments import as_list, as_matrix, checked_topn, is_one_term
from csg.vectors.formats import fasttext

_SCORES = 2**22  # worked out at once in recommending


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
    """What `csg.train` returns. Its arrays are read-only, with a row for each of `words`.

    `vectors` are the ones to use. `counts` says how often each word was seen. `options` and `plan` say what ran,
    `history` has an `Epoch` for each epoch, and `report` counts the tokens that were read, kept and dropped.
    """

    vectors: Vectors
    """The vectors to use: the input vectors, or for the counts solver a blend of both matrices."""
    blocks: dict[str, Floats]
    """The matrices as trained, under the names in `engine.layout`."""
    counts: Array
    options: Options
    """What ran: `csg.train(source, **dataclasses.asdict(model.options))` repeats it."""
    plan: Plan | None = None
    """How it ran. A model from two arrays or from a version 1 file has none."""
    history: list[Epoch] = field(default_factory=list)
    tree: Array | None = None
    """For hierarchical softmax, the links that `reference.tree_path` describes."""
    report: Report | None = None
    """The tokens that training read, kept and dropped."""

    def __post_init__(self) -> None:
        for array in (*self.blocks.values(), self.counts, self.tree):
            if array is not None:
                array.flags.writeable = False
        self.vectors.remembering(self.options.reading, self.counts)

    @classmethod
    def from_arrays(
        cls,
        words: Iterable[Word],
        input_vectors: ArrayLike,
        output_vectors: ArrayLike,
        *,
        counts: ArrayLike | None = None,
        **options: Any,
    ) -> "Model":
        """A softmax model with copies of these two (words, dim) matrices. `options` may set `window` and so on.

        `counts` says how often each word was seen, if that is known.
        """
        reject_unknown(options, setting_names(Options))
        inputs, outputs = (as_matrix(np.array(matrix)) for matrix in (input_vectors, output_vectors))
        if inputs.shape != outputs.shape:
            raise ValueError(f"the matrices must both be (words, dim), not {inputs.shape} and {outputs.shape}")
        if not (is_finite(inputs) and is_finite(outputs)):
            raise ValueError("the matrices hold NaN or infinity")
        chosen = Options(**{"objective": "softmax", "sample": 1e-3, **options, "dim": inputs.shape[1]})
        if chosen.subwords:
            raise ValueError("two arrays hold no subwords; call with_subwords on the model's vectors")
        if chosen.uses("hierarchical"):
            raise ValueError("a hierarchical model needs its tree, so it cannot be made from two arrays")
        seen = np.zeros(len(inputs), np.int64) if counts is None else np.array(counts, np.int64)
        return cls(
            Vectors(words, inputs), {INPUTS: inputs, OUTPUTS: outputs}, _checked_counts(seen, len(inputs)), chosen
        )

    def __repr__(self) -> str:
        return f"<Model of {len(self.words):,} words x {self.options.dim}, objective={self.options.objective!r}>"

    def summary(self) -> str:
        """What was read, what ran and how it ended, in a few lines. A notebook shows this for a model."""
        options, names = self.options, ("architecture", "window", "subwords", "sample", "threads")
        lines = [repr(self), ", ".join(f"{name}={getattr(options, name)!r}" for name in names)]
        lines += [
            *([str(self.report)] if self.report else []),
            *reading_lines(self.reading),
            training_line(self.history),
        ]
        return "\n".join([*lines, f"first words: {', '.join(f'{word!r:.40}' for word in self.words[:10])}"])

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(self.summary() if len(printer.stack) == 1 else repr(self))

    @property
    def words(self) -> list[Word]:
        """The vocabulary, in the order of the rows."""
        return self.vectors.words

    @property
    def reading(self) -> Reading:
        """The options by which the corpus was read, with any phrases that were found."""
        return self.options.reading

    @property
    def input_vectors(self) -> Floats:
        """The matrix W as it was trained: each word's vector as a centre word."""
        return self.blocks[INPUTS]

    @property
    def output_vectors(self) -> Floats:
        """The matrix W' as it was trained. For hierarchical softmax alone, these are the `node_vectors`."""
        return self.blocks[OUTPUTS if OUTPUTS in self.blocks else NODES]

    @property
    def node_vectors(self) -> Floats | None:
        """For hierarchical softmax, the tree's inner nodes, each after its parent, and then one unused row."""
        return self.blocks.get(NODES)

    @property
    def is_blended(self) -> bool:
        """Whether `vectors` are a blend of both matrices."""
        return (self.plan is None or self.plan.blended) and self._has_other_vectors

    @property
    def _has_other_vectors(self) -> bool:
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
        chances = reference.softmax(self._log_chances(self._inputs([word]))[0])
        if topn is None:
            return chances
        return [(self.words[row], float(chances[row])) for row in np.argsort(-chances, kind="stable")[: max(topn, 0)]]

    def _inputs(self, words: list[Word]) -> Floats:
        if self.options.trains_ngrams:
            return self.vectors[words]
        return self.input_vectors[list(map(self.vectors.row_of, words))]

    def _log_chances(self, hidden: Floats) -> Array:
        """For each row of `hidden`, of each word in the subsampled text, but for a constant."""
        scores: Array = (hidden @ self.blocks[OUTPUTS if self.tree is None else NODES].T).astype(np.float64)
        if self.tree is not None:
            return np.array([log_probabilities(row, self.tree) for row in scores])
        if self.options.uses("negative"):
            scores += np.log(noise_distribution(self._typical_counts, self.options.noise_exponent))
        return scores

    @cached_property
    def _typical_counts(self) -> Array:
        """A word that came without a count is taken for a typical one."""
        return np.where(self.counts, self.counts, np.median(self.counts[self.counts > 0]) if self.counts.any() else 1)

    def recommend(self, items: Any, topn: int = 10) -> Any:
        """What else belongs with these items: [(item, chance), ...], likeliest first, without those given.

        For a list of baskets, returns such a list for each. An empty basket gets the most frequent items.
        """
        checked_topn(topn)
        asked = as_list(items)
        if all(map(is_one_term, asked)):
            return self.recommend([asked], topn)[0]
        baskets, rankings = list(map(as_list, asked)), []
        if -1 not in self.vectors:  # which pads out the rows of an array, as in a corpus
            baskets = [[item for item in basket if item != -1] for basket in baskets]
        # The model learnt the subsampled text, in which frequent items are rarer than they are.
        thinning, step = np.log(keep_chances(self.counts, self.options.sample or 0)), _SCORES // len(self.words) + 1
        for block in (baskets[first : first + step] for first in range(0, len(baskets), step)):
            hidden = np.array([self._inputs(basket).sum(axis=0) / max(len(basket), 1) for basket in block])
            for basket, scores in zip(block, self._log_chances(hidden) - thinning, strict=True):
                chances = reference.softmax(scores if basket else np.log(self._typical_counts))
                rankings.append(self.vectors.best_of(chances.astype(np.float32), topn, basket))
        return rankings

    def loss(self, corpus: Any, **options: Any) -> float:
        """The objective's mean loss for a pair of `corpus`, on the scale of `history`; exact for the softmax.

        Text is read, subsampled and windowed as in training, and unknown words are dropped.
        `options` may change `window`, `shrink_window`, `sample` and `threads`.
        """
        reject_unknown(options, ["window", "shrink_window", "sample", "threads"])
        options.setdefault("threads", min(self.options.threads or count_threads(), count_threads()))
        chosen = replace(self.options, **{name: value for name, value in options.items() if value is not None})
        if not isinstance(corpus, Corpus):
            corpus = Corpus(corpus, **vars(self.reading), threads=chosen.threads, progress=False)
        corpus = corpus.joined_like(self.reading)
        rows = corpus.rows_in(self.vectors.index)
        window = window_radius(chosen.window, corpus.ids)
        text = Text.build(corpus.ids, rows, self.counts, chosen.sample or 0, window, chosen.shrinks)
        return mean_loss(Weights.holding(self.blocks), text, chosen, self.counts, self.tree)

    def save(self, path: PathLike, format: str = "native") -> None:
        """Write a safetensors file, or a "fasttext" model. An old file is replaced once the new one is whole."""
        if checked("format", format, str, choices=("native", "fasttext")) == "native":
            check_model_name(path)
            save_tensors(path, "model", *self.contents())
            return
        options, vectors = self.options, self.vectors
        fasttext.write_fasttext(
            path,
            vectors.words,
            vectors.matrix,
            vectors.subwords,
            self.counts,
            self.blocks[OUTPUTS] if options.objective == "negative" else None,
            loss=fasttext.HIERARCHICAL if options.uses("hierarchical") else fasttext.NEGATIVE,
            architecture=fasttext.CBOW if options.cbow else fasttext.SKIPGRAM,
            window=MAX_BASKET if options.window == "all" else options.window,
            epochs=options.epochs or 1,
            min_count=min(options.min_count, 2**31 - 1),
            negative=0 if options.objective == "hierarchical" else options.negative,
            sample=options.sample,
        )

    def contents(self) -> tuple[dict[str, Array], dict[str, Any]]:
        """The tensors and the facts of the model file."""
        names = _tensor_names(self.blocks)
        tensors = self.vectors.contents() | {names[name]: block for name, block in self.blocks.items()}
        if not self._has_other_vectors:
            del tensors["vectors"]
        tensors["counts"] = self.counts
        if self.tree is not None:
            tensors["tree"] = self.tree
        return tensors, {
            "options": self.options.to_json(),
            "plan": self.plan and self.plan.to_json(),
            "history": [asdict(record) for record in self.history],
            "report": self.report and asdict(self.report),
        }

    @classmethod
    def from_file(cls, file: TensorFile) -> "Model":
        options, vectors = Options.from_json(file.facts["options"]), Vectors.from_file(file)
        lengths, tree = block_lengths(options, len(vectors)), None
        if vectors.dim != options.dim:
            raise ValueError("the vectors have the wrong shape")
        if options.trains_ngrams and (not vectors.subwords or vectors.subwords.ngrams != options.ngrams):
            raise ValueError("the subwords do not fit the options")
        if NODES in lengths:
            check_tree(tree := file.array("tree", np.int32, 2 * len(vectors) - 1))
        blocks = {
            name: vectors.matrix
            if name == INPUTS and "vectors" not in file.tensors
            else file.array(tensor, np.float32, lengths[name], options.dim)
            for name, tensor in _tensor_names(lengths).items()
        }
        return cls(
            vectors,
            blocks,
            _checked_counts(file.array("counts", np.int64, None), len(vectors)),
            options,
            file.facts["plan"] and Plan(options, **file.facts["plan"]),
            [Epoch(**record) for record in file.facts["history"]],
            tree,
            file.facts["report"] and Report(**file.facts["report"]),
        )


def _tensor_names(blocks: Collection[str]) -> dict[str, str]:
    """Each block's name in the file. Every model has `output_vectors`, even if they are the tree's nodes."""
    return {name: OUTPUTS if name == NODES and OUTPUTS not in blocks else name for name in blocks}


def _checked_counts(counts: Array, n_words: int) -> Array:
    if counts.shape != (n_words,) or counts.min(initial=0) < 0 or counts.sum(dtype=np.float64) > 2**62:
        raise ValueError(f"counts must be {n_words:,} whole numbers, none of them negative")
    return counts


def check_model_name(path: PathLike) -> None:
    check_name(path, 'model.vectors.save and `csg export` write other tools\' formats, as does format="fasttext"')


def vectors_of(source: Model | Vectors) -> Vectors:
    return source.vectors if isinstance(source, Model) else source


def load(path: PathLike, mmap: bool = False) -> Model:
    """Read a model or a checkpoint. For other tools' files, use `Vectors.load`.

    `mmap` maps the file, so that processes share one copy. It must then not be overwritten in place, as `cp` does.
    """
    with open_tensors(path, "model", "checkpoint", mmap=mmap) as file:
        return Model.from_file(file)
