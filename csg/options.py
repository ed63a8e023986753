"""The training options, for Python and the command alike."""

from dataclasses import dataclass, field
from typing import Any, Literal

from csg._validation import check_fields, checked_threads, setting, setting_names
from csg.corpus import MEMORY, Reading
from csg.corpus.text import MAX_WINDOW
from csg.vectors.subwords import BUCKETS, MAX_BUCKETS, Ngrams

OBJECTIVES = ("negative", "softmax", "hierarchical")


@dataclass(frozen=True)
class Options:
    """The options of `csg.train`, as `model.options` holds them. Before training, None stands for csg's choice."""

    # The command's flags are made from these fields. Files that lack a new one take its default.

    objective: str | tuple[str, ...] = setting(
        "negative", str, "the loss; hierarchical and negative may be combined", choices=OBJECTIVES, many=True
    )
    architecture: str = setting(
        "skipgram", str, "whether a word predicts its context, or the context its word", choices=("skipgram", "cbow")
    )
    solver: str | None = setting(
        None, str, "how the softmax is trained; by default from counts", choices=("counts", "sgd")
    )
    dim: int = setting(100, int, "the length of a vector", low=1, high=2**16)
    window: int | Literal["all"] = setting(
        5, int, "the most context words on each side; all for a whole basket", low=1, high=MAX_WINDOW, or_word="all"
    )
    shrink_window: bool = setting(True, bool, "draw each window's radius from 1 to window")
    subwords: bool | tuple[int, ...] = setting(
        False, int, "also learn character n-grams, of 3 to 6 or of these lengths", many=True, or_bool=True
    )
    buckets: int = setting(BUCKETS, int, "the number of hash buckets for the n-grams", low=1, high=MAX_BUCKETS)
    min_count: int = setting(5, int, "drop words seen fewer times", low=0, high=2**62)
    max_vocab: int | None = setting(None, int, "keep only this many of the most frequent words", low=2, high=2**62)
    sample: float | None = setting(
        None, float, "thin out words above this share of the text; 0 for none", low=0, high=1
    )
    negative: int = setting(5, int, "noise words for each pair", low=1, high=1000)
    noise_exponent: float = setting(0.75, float, "noise is drawn by count to this power", low=-4, high=4)
    learning_rate: float | tuple[float, ...] | None = setting(
        None, float, "a start rate, or a start and an end", low=0, high=10**6, many=True
    )
    epochs: int | None = setting(None, int, "passes over the corpus or its counts", low=1, high=10**7)
    batch_size: int | None = setting(None, int, "softmax only: centre words in a step", low=1, high=8192)
    threads: int | None = setting(
        None, int, "the number of threads; by default, one for each core that this process may use"
    )
    seed: int | None = setting(
        None, int, "the seed of every random choice; giving one turns on deterministic", low=0, high=2**64 - 1
    )
    deterministic: bool | None = setting(None, bool, "give the same bits on every run with this many threads")
    memory: int = setting(
        MEMORY, int, "bytes that the ids, and the counts, may take before they spill to disk", low=0, high=2**62
    )
    reading: Reading = field(default_factory=Reading)

    def __post_init__(self) -> None:
        check_fields(self)
        if not isinstance(self.reading, Reading):  # as from `dataclasses.asdict`
            object.__setattr__(self, "reading", Reading(**self.reading))
        object.__setattr__(self, "threads", checked_threads(self.threads))
        if isinstance(self.objective, tuple):
            names = tuple(sorted(set(self.objective)))
            if len(names) != 1 and names != ("hierarchical", "negative"):
                raise ValueError(f"objective={self.objective!r}: only hierarchical and negative can be combined")
            object.__setattr__(self, "objective", names[0] if len(names) == 1 else names)
        if ngrams := self.ngrams:
            object.__setattr__(self, "subwords", (ngrams.shortest, ngrams.longest))
        rates = self.learning_rate if isinstance(self.learning_rate, tuple) else (self.learning_rate,)
        if len(rates) not in (1, 2) or rates[0] == 0:
            raise ValueError(f"learning_rate must be a positive rate or a (start, end) pair, not {rates!r}")
        if len(rates) == 1:
            object.__setattr__(self, "learning_rate", rates[0])
        if not self.uses("softmax") and (self.solver == "counts" or self.batch_size is not None):
            raise ValueError('solver="counts" and batch_size need objective="softmax"')
        if self.solver == "counts" and self.cbow:
            raise ValueError('solver="counts" is for Skip-Gram; architecture="cbow" needs solver="sgd"')

    def uses(self, objective: str) -> bool:
        return objective == self.objective or (isinstance(self.objective, tuple) and objective in self.objective)

    @property
    def shrinks(self) -> bool:
        """A whole sentence has no radius to draw."""
        return self.shrink_window and self.window != "all"

    @property
    def cbow(self) -> bool:
        return self.architecture == "cbow"

    @property
    def ngrams(self) -> Ngrams | None:
        return None if self.subwords is False else Ngrams.of(self.subwords, self.buckets)

    @property
    def trains_ngrams(self) -> bool:
        """Whether the n-grams' rows are trained with the words. The softmax's are fitted afterwards."""
        return bool(self.subwords) and not self.uses("softmax")

    def to_json(self) -> dict[str, Any]:
        values = {name: getattr(self, name) for name in setting_names(Options)}
        values = {name: list(value) if isinstance(value, tuple) else value for name, value in values.items()}
        return values | {"reading": self.reading.to_json()}

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> "Options":
        return cls(**{**values, "reading": Reading.from_json(values["reading"])})

    def flat(self) -> dict[str, Any]:
        """As `to_json`, with the reading options among the rest."""
        values = self.to_json()
        reading: dict[str, Any] = values.pop("reading")
        return values | reading
