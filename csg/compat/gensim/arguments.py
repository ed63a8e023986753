"""What gensim lets through in its arguments, what csg cannot honour, and the errors that callers of either expect."""

import math
import numbers
import os
from typing import Any


class NoVocabularyError(RuntimeError, ValueError):
    """There are too few words to train."""


class WrongLoadError(AttributeError, ValueError):
    """The file holds another kind of object, or `load` was called on an instance."""


class NoWordsError(ZeroDivisionError, ValueError):
    """A mean of no words."""


def refuse(**is_given: object) -> None:
    """Each keyword names an argument, and is true if the caller moved it from gensim's default."""
    if names := [name for name, given in is_given.items() if given]:
        raise NotImplementedError(f"csg cannot honour gensim's {', '.join(names)}; leave it at its default")


def whole(value: Any) -> Any:
    """An int for a float that is one, such as 1e5. Anything else is left for csg to check."""
    return math.floor(float(value)) if isinstance(value, numbers.Real) and float(value).is_integer() else value


def expanded(source: Any) -> Any:
    """A path with its ~ spelt out. Anything else stays as it is."""
    return os.path.expanduser(source) if isinstance(source, str | os.PathLike) else source
