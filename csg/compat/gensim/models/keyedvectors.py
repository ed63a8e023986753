"""gensim's KeyedVectors, and its files."""

import logging
from collections.abc import Iterable
from typing import Any, Self

import numpy as np

from csg._types import PathLike
from csg.compat.gensim.arguments import expanded, refuse, whole
from csg.compat.gensim.keyed_queries import KeyedQueries
from csg.compat.gensim.saving import Contents, SaveLoad
from csg.engine.tree import check_tree
from csg.files.archives import open_one
from csg.files.native import TensorFile, json_tensor
from csg.files.saving import check_writable, replacing
from csg.files.streams import create
from csg.vectors import Vectors

logger = logging.getLogger(__name__)
REAL = np.float32


class KeyedVectors(KeyedQueries, SaveLoad):
    """A mutable list of keys and a matrix, queried through `csg.Vectors`."""

    KINDS = ("vectors", "model")

    @classmethod
    def _holding(cls, vectors: Vectors, copy: bool = True) -> Self:
        """Without any subwords."""
        keyed = cls(vectors.dim).adopt(vectors, vectors.counts, copy)
        keyed._subwords = None
        return keyed

    def vectors_for_all(
        self, keys: Iterable[Any], allow_inference: bool = True, copy_vecattrs: bool = False
    ) -> "KeyedVectors":
        """Those of `keys` that have a vector, in their order."""
        found = [key for key in dict.fromkeys(keys) if key in (self if allow_inference else self.key_to_index)]
        part = KeyedVectors(self.vector_size, dtype=self.vectors.dtype)
        part.add_vectors(found, self[found])
        part.expandos["count"] = np.arange(len(found), 0, -1)
        for key in filter(self.has_index_for, found) if copy_vecattrs else ():
            for name in self.expandos:
                part.set_vecattr(key, name, self.get_vecattr(key, name))
        return part

    def save_word2vec_format(
        self,
        fname: PathLike,
        fvocab: PathLike | None = None,
        binary: bool = False,
        total_vec: int | None = None,
        write_header: bool = True,
        prefix: str = "",
        append: bool = False,
        sort_attr: str = "count",
    ) -> None:
        refuse(total_vec=total_vec not in (None, len(self)), append=append, write_header=binary and not write_header)
        if fvocab is not None:
            check_writable(expanded(fvocab))
            if sort_attr not in self.expandos:
                raise ValueError(f"fvocab needs the attribute {sort_attr!r}, which these vectors lack")
        self.allocate_vecattrs()
        native = self.native
        ranks = self.expandos.get(sort_attr, np.zeros(len(self)))[: len(native)]
        order = np.argsort(-ranks.astype(float), kind="stable")
        keys = [f"{prefix}{native.words[row]}" for row in order.tolist()]
        format = "binary" if binary else "text" if write_header else "glove"
        Vectors(keys, native.matrix[order]).save(expanded(fname), format)
        if fvocab is not None:
            with replacing(expanded(fvocab)) as scratch, create(scratch) as stream:
                stream.writelines(f"{key} {rank}\n".encode() for key, rank in zip(keys, ranks[order], strict=True))
        logger.info("saved %s to %s", self, fname)

    @classmethod
    def load_word2vec_format(
        cls,
        fname: PathLike,
        fvocab: PathLike | None = None,
        binary: bool = False,
        encoding: str = "utf8",
        unicode_errors: str = "strict",
        limit: int | None = None,
        datatype: Any = np.float32,
        no_header: bool = False,
    ) -> Self:
        """`binary` and `no_header` are read from the file itself. Without `fvocab`, counts only keep the order."""
        counts = None if fvocab is None else _read_counts(expanded(fvocab), encoding, unicode_errors)
        vectors = Vectors.load(expanded(fname), encoding=encoding, errors=unicode_errors, limit=whole(limit) or None)
        keyed = cls._holding(vectors, copy=False)
        keyed.vectors = keyed.vectors.astype(datatype)
        keyed.expandos["count"] = (
            np.arange(len(keyed), 0, -1) if counts is None else np.array([counts.get(key, 0) for key in vectors])
        )
        logger.info("loaded %s from %s", keyed, fname)
        return keyed

    def intersect_word2vec_format(
        self,
        fname: PathLike,
        lockf: float = 0.0,
        binary: bool = False,
        encoding: str = "utf8",
        unicode_errors: str = "strict",
    ) -> None:
        """Take the file's vectors for the keys that both have, and set their `vectors_lockf`."""
        other = Vectors.load(expanded(fname), encoding=encoding, errors=unicode_errors)
        shared = [key for key in self.index_to_key if key in other.index]
        self.add_vectors(shared, other[shared], replace=True)
        self.vectors_lockf = self._locks
        self.vectors_lockf[[self.key_to_index[key] for key in shared]] = lockf
        logger.info("took %d vectors from %s", len(shared), fname)

    @property
    def _locks(self) -> Any:
        """One for each key. Keys that came after a whole array was set are free."""
        locks = np.asarray(self.vectors_lockf, np.float32)
        return np.concatenate([locks, np.full(len(self), locks[0] if len(locks) == 1 else 1)])[: len(self)]

    def _attributes(self) -> dict[str, Any]:
        """The tensors that hold the attributes other than counts, the locks, and any vectors wider than float32."""
        self.allocate_vecattrs()
        values = {name: (each.dtype.str, each) for name, each in self.expandos.items() if name != "count"}
        wide = {"gensim_float64": matrix} if (matrix := np.asarray(self.vectors)).dtype == np.float64 else {}
        return wide | {"gensim_attributes": json_tensor({"expandos": values, "vectors_lockf": self.vectors_lockf})}

    def _restore_attributes(self, file: TensorFile) -> None:
        if "gensim_float64" in file.tensors:
            wide = file.array("gensim_float64", np.float64, *self.vectors.shape)
            self.vectors = wide if file.mmap else wide.copy()
        if "gensim_attributes" in file.tensors:
            saved = file.json("gensim_attributes")
            self.vectors_lockf = np.array(saved["vectors_lockf"], np.float32)
            for name, (dtype, values) in saved["expandos"].items():
                self.expandos[name] = np.fromiter(values, dtype, len(self))

    def _contents(self) -> Contents:
        if len(self.native) < len(self):
            raise ValueError(f"only {len(self.native)} of the {len(self)} rows that count= made have been filled")
        tree = {} if self._tree is None or len(self._tree) != 2 * len(self) - 1 else {"tree": self._tree}
        return self.native.contents() | {"counts": self._counts} | tree | self._attributes(), {}

    @classmethod
    def _from_file(cls, file: TensorFile) -> Self | None:
        """As in gensim, `KeyedVectors.load` gives vectors with subwords their own class."""
        vectors, kind = Vectors.from_file(file), cls
        if vectors.subwords and cls is KeyedVectors:
            kind = next(each for each in cls.__subclasses__() if each.__name__ == "FastTextKeyedVectors")
        keyed = kind._holding(vectors, copy=not file.mmap)
        keyed._restore_attributes(file)
        if "tree" in file.tensors:
            check_tree(tree := file.array("tree", np.int32, 2 * len(keyed) - 1))
            keyed._tree = tree
        return keyed


def _read_counts(path: PathLike, encoding: str, errors: str) -> dict[Any, int]:
    with open_one(path) as source:
        text = source.read().decode(encoding, errors).removeprefix("\ufeff")
    pairs = [line.strip(" \t\r").rpartition(" ") for line in text.split("\n") if line.strip()]
    if wrong := [count for word, _, count in pairs if not (word and count.isdecimal())]:
        raise ValueError(f"{path}: each line needs a word and its count, but one ends in {wrong[0]!r:.40}")
    return {word: int(count) for word, _, count in pairs}


Word2VecKeyedVectors = KeyedVectors
load_word2vec_format = KeyedVectors.load_word2vec_format
