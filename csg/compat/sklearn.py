"""A scikit-learn transformer from texts to vectors. It needs the extra csg[sklearn]."""

import copy
import inspect
import os
from collections.abc import Iterable
from itertools import chain
from typing import Any

import csg
from csg._types import Floats, PathLike
from csg._validation import checked, reject_unknown
from csg.corpus import Reading
from csg.model import vectors_of
from csg.training.call import SETTINGS
from csg.vectors.embedding import WEIGHTINGS, check_documents

try:
    from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
    from sklearn.utils.validation import check_is_fitted
except ImportError as error:
    raise ImportError("the Vectorizer needs scikit-learn: install csg with its [sklearn] extra") from error

_DEFAULTS = {field.name: field.default for field in SETTINGS}
_SPLITTING = ("lowercase", "tokenizer", "separator")


def _given(source: object, options: dict[str, Any]) -> csg.Vectors:
    """Vectors that do not say how their corpus was read may be told."""
    if not isinstance(source, str | os.PathLike | csg.Vectors | csg.Model):
        raise TypeError(f"vectors must be csg.Vectors, a csg.Model or a path, not a {type(source).__name__}")
    vectors = vectors_of(source) if isinstance(source, csg.Vectors | csg.Model) else csg.Vectors.load(source)
    if idle := [name for name in options if vectors.reading or name not in _SPLITTING]:
        raise ValueError(f"{', '.join(idle)} would have no effect, since the given vectors are already trained")
    return copy.copy(vectors).remembering(Reading(**options), vectors.counts) if options else vectors


class Vectorizer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Turns each text, or list of tokens, into the mean of its words' vectors, as `Vectors.embed` does.

    vectors: a `csg.Vectors`, a `csg.Model` or a file of either. Without them, `fit` trains on its texts.
    weighting: "mean", or "sif" to count frequent words less.
    The other parameters are the options of `csg.train`. After `fit`, `vectors_` holds the vectors.
    """

    def __init__(
        self, vectors: csg.Vectors | csg.Model | PathLike | None = None, *, weighting: str = "mean", **options: Any
    ) -> None:
        reject_unknown(options, list(_DEFAULTS))
        self.vectors, self.weighting = vectors, weighting
        self.__dict__.update(_DEFAULTS | options)

    # scikit-learn finds an estimator's parameters in this signature.
    __init__.__dict__["__signature__"] = inspect.Signature(
        [
            *list(inspect.signature(__init__).parameters.values())[:-1],
            *(inspect.Parameter(f.name, inspect.Parameter.KEYWORD_ONLY, default=f.default) for f in SETTINGS),
        ]
    )

    def fit(self, X: Iterable[Any], y: Any = None) -> "Vectorizer":
        checked("weighting", self.weighting, str, choices=WEIGHTINGS)
        options = {name: value for name, default in _DEFAULTS.items() if (value := getattr(self, name)) != default}
        if self.vectors is None:
            check_documents(X)
            # The empty text keeps texts that look like names of files from being taken for them.
            self.vectors_ = csg.train(chain(X, [""]), progress=False, **options).vectors
        else:
            self.vectors_ = _given(self.vectors, options)
        self._n_features_out = self.vectors_.dim
        return self

    def transform(self, X: Iterable[Any]) -> Floats:
        check_is_fitted(self)
        return self.vectors_.embed(X, self.weighting)

    def fit_transform(self, X: Iterable[Any], y: Any = None) -> Floats:
        texts = list(X) if iter(X) is X else X  # an iterator can be read only once
        return self.fit(texts).transform(texts)

    def __sklearn_clone__(self) -> "Vectorizer":
        """Vectors never change, so clones share them."""
        bare = copy.copy(self).set_params(vectors=None)
        clone: Vectorizer = BaseEstimator.__sklearn_clone__(bare).set_params(vectors=self.vectors)
        return clone

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        tags.transformer_tags.preserves_dtype = []
        tags.non_deterministic = self.vectors is None and self.get_params()["seed"] is None
        return tags
