"""What `csg.train` and `csg.untrained` take, as dataclasses, so that help, editors and type checkers list every option.

The options are the fields of `Options` and `Reading`, and are defined only there.
"""

import inspect
from collections.abc import Callable, Iterable
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any

from csg._types import PathLike, Word
from csg._validation import setting_fields
from csg.corpus import Reading
from csg.model import Model
from csg.options import Options
from csg.training.loop import Callback
from csg.vectors import Vectors

if TYPE_CHECKING:
    from mpi4py import MPI

SETTINGS = [*setting_fields(Options), *setting_fields(Reading)]


@dataclass(frozen=True, repr=False, eq=False)
class Start:
    corpus: Any
    _: KW_ONLY
    init: Model | Vectors | None = None


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Running(Start):
    freeze: Iterable[Word] = ()
    update_vocabulary: bool = True
    checkpoint: PathLike | None = None
    checkpoint_seconds: float = 300
    callbacks: Iterable[Callback] = ()
    progress: bool | None = None
    comm: "MPI.Intracomm | None" = None


# These two are never made. They exist for their signatures, so it does not matter that their bases' methods clash.
@dataclass(frozen=True, repr=False, eq=False)
class TrainCall(Reading, Options, Running):  # type: ignore[misc]
    pass


@dataclass(frozen=True, repr=False, eq=False)
class UntrainedCall(Reading, Options, Start):  # type: ignore[misc]
    pass


def split_call(corpus: Any, keywords: dict[str, Any]) -> tuple[Running, dict[str, Any]]:
    """How to run, and the options that were given."""
    own = {name: value for name, value in keywords.items() if name in Running.__dataclass_fields__}
    return Running(corpus, **own), {name: value for name, value in keywords.items() if name not in own}


def _choices(field: Any) -> str:
    choices = field.metadata.get("choices")
    return f" One of {', '.join(map(repr, choices))}." if choices else ""


def taking[**P, R](call: Callable[P, object]) -> Callable[[Callable[..., R]], Callable[P, R]]:
    """Give a function of (corpus, **keywords) the signature of `call`, and add the options' help to its own."""

    def decorate(function: Callable[..., R]) -> Callable[P, R]:
        corpus, *others = inspect.signature(call).parameters.values()
        keywords = [each.replace(kind=each.KEYWORD_ONLY) for each in others if each.name != "reading"]
        keywords.sort(key=lambda each: each.name not in Running.__dataclass_fields__)
        function.__dict__["__signature__"] = inspect.signature(function).replace(parameters=[corpus, *keywords])
        lines = [f"{field.name}: {field.metadata['help']}.{_choices(field)}" for field in SETTINGS]
        function.__doc__ = "\n".join([inspect.cleandoc(function.__doc__ or ""), "", *lines])
        return function

    return decorate
