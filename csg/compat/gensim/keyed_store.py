"""The mutable half of gensim's KeyedVectors: its keys, its matrix, and attributes such as counts."""

import unicodedata
from collections.abc import Iterator
from typing import Any, Self

import numpy as np

from csg import reference
from csg._types import Array, Floats, Word
from csg.compat.gensim.arguments import refuse, whole
from csg.engine.tree import with_words_in_order
from csg.vectors import Vectors
from csg.vectors.arguments import first_of_each, is_one_term
from csg.vectors.cosines import unit
from csg.vectors.subwords import Subwords
from csg.vectors.unknown import UnknownWord


class KeyedStore:
    """`vectors`, `index_to_key` and `key_to_index` may all be assigned by hand."""

    _subwords: Subwords | None = None
    _tree: Array | None = None  # of a hierarchical model
    _view: tuple[Vectors, Any] | None = None  # and the array that it was made from

    def __init__(self, vector_size: int, count: int = 0, dtype: Any = np.float32, mapfile_path: Any = None) -> None:
        refuse(mapfile_path=mapfile_path)
        self.vector_size: int = whole(vector_size)
        self.vectors: Array = np.zeros((whole(count), self.vector_size), dtype)
        self.index_to_key: list[Any] = [None] * len(self.vectors)
        self.key_to_index: dict[Any, int] = {}
        self.expandos: dict[str, Array] = {}
        self.vectors_lockf: Array = np.ones(1, np.float32)

    def adopt(self, vectors: Vectors, counts: Array | None = None, copy: bool = True) -> Self:
        """Take on the contents of a `csg.Vectors`. Without `copy`, the matrix stays read-only."""
        self.vector_size, self._subwords, self._view = vectors.dim, vectors.subwords, None
        self.index_to_key, self.key_to_index = list(vectors.words), dict(vectors.index)
        self.vectors = np.array(vectors.matrix) if copy else vectors.matrix
        if counts is not None:
            self.expandos["count"] = np.array(counts)
        return self

    @property
    def native(self) -> Vectors:
        """These vectors as a `csg.Vectors`, which shares their memory if they are float32."""
        if self._view is None or not self._is_live(*self._view):
            n = len(self.key_to_index) if None in self.index_to_key[-1:] else len(self)  # the rest is room to fill
            native = Vectors(self.index_to_key[:n], self.vectors[:n] if n < len(self) else self.vectors, self._subwords)
            if native.index != self.key_to_index:
                raise ValueError("index_to_key and key_to_index disagree; after assigning one, assign the other too")
            if n == len(self):
                native.words, native.index = self.index_to_key, self.key_to_index
            native.may_change = not isinstance(self.vectors, np.ndarray) or self.vectors.flags.writeable
            self._view = native, self.vectors
        return self._view[0]

    def _is_live(self, native: Vectors, source: Any) -> bool:
        same_keys = native.words is self.index_to_key and native.index is self.key_to_index
        return same_keys and source is self.vectors and len(native.matrix) == len(self) == len(self.key_to_index)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_view": None}

    def fill_norms(self, force: bool = False) -> None:
        """After writing into `vectors` in place, call this with `force=True`, as in gensim."""
        self._view = None if force else self._view

    @property
    def norms(self) -> Array:
        return np.asarray(np.linalg.norm(self.vectors, axis=1))

    @norms.setter
    def norms(self, _: Array | None) -> None:
        self._view = None

    def get_normed_vectors(self) -> Floats:
        return unit(self.vectors)

    def unit_normalize_all(self) -> None:
        self.vectors = unit(self.vectors).astype(self.vectors.dtype, copy=False)

    def init_sims(self, replace: bool = False) -> None:
        self._view = None
        if replace:
            self.unit_normalize_all()

    def __str__(self) -> str:
        return f"{type(self).__name__}<vector_size={self.vector_size}, {len(self)} keys>"

    def __len__(self) -> int:
        return len(self.index_to_key)

    def __iter__(self) -> Iterator[Array]:
        return iter(self.vectors)

    def __contains__(self, key: Any) -> bool:
        return self.has_index_for(key)

    def has_index_for(self, key: Any) -> bool:
        return self.get_index(key, -1) >= 0

    def get_index(self, key: Any, default: int | None = None) -> int:
        """An int that is no key is a row number, as in gensim, unless the keys themselves are ints."""
        if key in self.key_to_index:
            return self.key_to_index[key]
        if (
            isinstance(key, int | np.integer)
            and 0 <= key < len(self)
            and isinstance(self.index_to_key[key], str | None)
        ):
            return int(key)
        if isinstance(key, str) and not key.isascii() and not unicodedata.is_normalized("NFC", key):
            return self.get_index(unicodedata.normalize("NFC", key), default)
        if default is None:
            raise UnknownWord(key, lambda word, topn: self.native.suggest(word, topn))
        return default

    def __getitem__(self, key_or_keys: Any) -> Array:
        if is_one_term(key_or_keys):
            return self.get_vector(key_or_keys)
        return np.array([self.get_vector(key) for key in key_or_keys]).reshape(-1, self.vectors.shape[1])

    def get_vector(self, key: Any, norm: bool = False) -> Array:
        vector: Array = self.vectors[self.get_index(key)]
        return unit(vector) if norm else vector.copy()

    def word_vec(self, *args: Any, **kwargs: Any) -> Array:
        return self.get_vector(*args, **kwargs)

    def allocate_vecattrs(self, attrs: Any = None, types: Any = None) -> None:
        """Give each of these attributes, or each that there is, a value for every key."""
        kinds = {name: values.dtype for name, values in self.expandos.items()}
        for name, kind in (kinds if attrs is None else dict(zip(attrs, types, strict=True))).items():
            kind = kinds.get(name, object if kind is str else kind)
            if len(values := self.expandos.setdefault(name, np.zeros(0, kind))) != len(self):
                self.expandos[name] = np.concatenate([values, np.zeros(len(self), values.dtype)])[: len(self)]

    def get_vecattr(self, key: Any, attr: str) -> Any:
        if attr in ("code", "point") and attr not in self.expandos and self._tree is not None:
            nodes, labels = reference.tree_path(self._tree, self.get_index(key))
            return np.array(nodes[::-1], np.uint32) if attr == "point" else 1 - np.array(labels[::-1], np.uint8)
        self.allocate_vecattrs([attr], [np.int64 if attr == "count" else self.expandos[attr].dtype])
        return self.expandos[attr][self.get_index(key)]

    def set_vecattr(self, key: Any, attr: str, val: Any) -> None:
        kind = np.asarray(val).dtype if isinstance(val, int | float | np.number) else np.dtype(object)
        self.allocate_vecattrs([attr], [kind])
        self.expandos[attr] = self.expandos[attr].astype(np.promote_types(self.expandos[attr].dtype, kind), copy=False)
        self.expandos[attr][self.get_index(key)] = val

    @property
    def _counts(self) -> Array:
        self.allocate_vecattrs(["count"], [np.int64])
        return self.expandos["count"].astype(np.int64)

    def __setitem__(self, keys: Any, weights: Any) -> None:
        self.add_vectors(keys, weights, replace=True)

    def add_vector(self, key: Word, vector: Any) -> int:
        self.add_vectors([key], [vector])
        return self.key_to_index[key]

    def add_vectors(self, keys: Any, weights: Any, extras: Any = None, replace: bool = False) -> None:
        """`extras` holds a list of values for each attribute. Of a key that is given twice, the first is kept."""
        keys, weights = ([keys], np.reshape(weights, (1, -1))) if is_one_term(keys) else (list(keys), np.array(weights))
        if weights.shape != (len(keys), self.vector_size):
            raise ValueError(f"{len(keys)} keys need {len(keys)} x {self.vector_size} numbers, not {weights.shape}")
        places = first_of_each(keys)
        old, new = ([i for i in places if (keys[i] in self.key_to_index) == is_old] for is_old in (True, False))
        if replace and old:
            self.vectors[[self.key_to_index[keys[i]] for i in old]] = weights[old]
        fitting = new[: len(self) - len(self.key_to_index) if None in self.index_to_key[-1:] else 0]
        for row, i in enumerate(fitting, len(self.key_to_index)):  # into the room that `count` made
            self.vectors[row], self.index_to_key[row], self.key_to_index[keys[i]] = weights[i], keys[i], row
        if new := new[len(fitting) :]:
            self.vectors, self._tree = np.concatenate([self.vectors, weights[new].astype(self.vectors.dtype)]), None
            self.key_to_index.update({keys[i]: len(self) + row for row, i in enumerate(new)})
            self.index_to_key.extend(keys[i] for i in new)
            self.allocate_vecattrs()
        for name, values in (extras or {}).items():
            for i in fitting + new + old * replace:
                self.set_vecattr(keys[i], name, values[i])
        self._view = None

    def sort_by_descending_frequency(self) -> None:
        order = np.argsort(-self._counts, kind="stable")
        self.allocate_vecattrs()
        self.index_to_key, self.vectors = [self.index_to_key[row] for row in order.tolist()], self.vectors[order]
        self.key_to_index = {key: row for row, key in enumerate(self.index_to_key)}
        self._tree = None if self._tree is None else with_words_in_order(self._tree, order)
        self.expandos = {name: values[order] for name, values in self.expandos.items()}
        self.vectors_lockf = self.vectors_lockf[order] if len(self.vectors_lockf) == len(order) else self.vectors_lockf
