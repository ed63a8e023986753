"""The Origin: the model or vectors that a run goes on from, if any, and those of its words that must not change."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from csg._types import Word
from csg.model import Model, vectors_of
from csg.vectors import Vectors
from csg.vectors.subwords import Ngrams, Subwords


@dataclass(frozen=True)
class Origin:
    vectors: Vectors | None = None
    model: Model | None = None
    frozen: list[int] = field(default_factory=list)  # rows
    updates_vocabulary: bool = True

    @classmethod
    def of(cls, init: Model | Vectors | None, freeze: Iterable[Word] = (), update_vocabulary: bool = True) -> "Origin":
        if isinstance(freeze, str):
            raise TypeError(f"freeze must be a list of words, such as [{freeze!r}]")
        words = list(freeze)
        if init is None:
            if words or not update_vocabulary:
                what = "freeze keeps vectors" if words else "update_vocabulary=False keeps the words"
                raise ValueError(f"{what} from init as they are, so it needs init")
            return cls()
        if not isinstance(init, Model | Vectors):
            raise TypeError(f"init must be a Model or Vectors, not {type(init).__name__}; open a file with csg.load")
        vectors = vectors_of(init)
        frozen = sorted(set(map(vectors.row_of, words)))
        return cls(vectors, init if isinstance(init, Model) else None, frozen, update_vocabulary)

    @property
    def n_words(self) -> int:
        return 0 if self.vectors is None else len(self.vectors)

    @property
    def is_trained(self) -> bool:
        """False for no origin, and for one from `untrained` that began with none."""
        return self.vectors is not None and (self.model is None or bool(self.model.output_vectors.any()))

    def subwords_like(self, ngrams: Ngrams | None) -> Subwords | None:
        subwords = None if self.vectors is None else self.vectors.subwords
        return subwords if subwords and subwords.ngrams == ngrams else None

    def shares(self, objectives: Iterable[str]) -> bool:
        """Whether this is a model that was trained under any of these objectives."""
        return self.model is not None and any(map(self.model.options.uses, objectives))

    def fingerprint(self) -> str:
        digest = hashlib.sha256(repr([self.frozen, self.updates_vocabulary]).encode())
        arrays = [] if self.vectors is None else list(self.vectors.contents().values())
        for array in arrays + ([*self.model.blocks.values(), self.model.counts] if self.model else []):
            digest.update(np.ascontiguousarray(array).data)
        return digest.hexdigest()[:16]
