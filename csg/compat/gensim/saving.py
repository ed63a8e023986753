"""gensim's `save` and `load`, on csg's own file in place of a pickle."""

import logging
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, ClassVar, Self

from csg._types import Array, PathLike
from csg.compat.gensim.arguments import WrongLoadError, expanded, refuse
from csg.files.native import TensorFile, kind_of, open_tensors, save_tensors

logger = logging.getLogger(__name__)
Contents = tuple[dict[str, Array], dict[str, Any]]


@contextmanager
def path_for(target: Any) -> Iterator[PathLike]:
    """Where to write, for a path or an open file."""
    if isinstance(target, str | os.PathLike):
        yield expanded(target)
        return
    with tempfile.TemporaryDirectory() as folder:
        yield (path := Path(folder, "saved"))
        with open(path, "rb") as saved:
            shutil.copyfileobj(saved, target)


class SaveLoad:
    KINDS: ClassVar[tuple[str, ...]]
    """Of the files that `load` opens. The first is what `save` writes."""

    def _contents(self) -> Contents:
        raise NotImplementedError

    @classmethod
    def _from_file(cls, file: TensorFile) -> Self | None:
        """None if the file holds another kind of object."""
        raise NotImplementedError

    def save(
        self,
        fname_or_handle: Any,
        separately: Any = None,
        sep_limit: int = 10 * 1024**2,
        ignore: Any = frozenset(),
        pickle_protocol: int = 4,
    ) -> None:
        """Write one csg file. The other arguments only shape gensim's pickles, and so are ignored."""
        with path_for(fname_or_handle) as path:
            save_tensors(path, self.KINDS[0], *self._contents())
        logger.info("saved %s to %s", self, fname_or_handle)

    @classmethod
    def load(cls, fname: PathLike, mmap: str | None = None) -> Self:
        refuse(mmap=mmap not in (None, "r"))
        if kind_of(path := expanded(fname)) in (None, *cls.KINDS):
            with open_tensors(path, *cls.KINDS, mmap=mmap is not None) as file:
                if (loaded := cls._from_file(file)) is not None:
                    logger.info("loaded %s from %s", loaded, fname)
                    return loaded
        raise WrongLoadError(
            f"{fname} was not saved by {cls.__name__}.save; open it with the class that saved it, or with csg itself"
        )
