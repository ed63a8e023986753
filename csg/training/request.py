"""The Request: the options that a caller gave, checked, and laid over those of the model that they go on from."""

from dataclasses import dataclass, replace
from typing import Any

from csg._validation import reject_unknown, setting_names
from csg.corpus import Corpus, Reading
from csg.options import Options
from csg.training.origin import Origin
from csg.training.planning import default_sample

# What describes the model, rather than one run of training, carries over from `init`.
_INHERITED = (
    "objective", "architecture", "dim", "window", "shrink_window", "min_count", "sample", "negative", "noise_exponent",
    "subwords", "buckets", "reading",
)  # fmt: skip


@dataclass(frozen=True)
class Request:
    options: Options
    given: dict[str, Any]
    """What the caller chose, as in `Options.flat`."""


def make_request(source: Any, keywords: dict[str, Any], origin: Origin) -> Request:
    reading_names = setting_names(Reading)
    reject_unknown(keywords, [*setting_names(Options), *reading_names, "reading"])
    base = {name: getattr(origin.model.options, name) for name in _INHERITED} if origin.model else {}
    if origin.model and base["sample"] == default_sample(origin.model.options, origin.model.counts):
        del base["sample"]  # which goes on following the corpus
    if "reading" in base and keywords.get("column") is not None:
        base["reading"] = replace(base["reading"], verbatim=False)
    if "reading" in base and keywords.get("separator") is not None and base["reading"].tokenizer == "prose":
        base["reading"] = replace(base["reading"], tokenizer="whitespace")
    if origin.vectors is not None:
        base["dim"] = origin.vectors.dim
        if origin.vectors.subwords:
            ngrams = origin.vectors.subwords.ngrams
            base |= {"subwords": (ngrams.shortest, ngrams.longest), "buckets": ngrams.n_buckets}
    options = Options(**base | {name: value for name, value in keywords.items() if name not in reading_names})
    if options.dim != base.get("dim", options.dim):
        raise ValueError(f"dim={options.dim}, but the vectors of init have {base['dim']} numbers; leave dim out")
    if origin.model and options.solver is None and options.batch_size != 1:
        before = origin.model.options
        if (before.objective, before.architecture) == (options.objective, options.architecture):
            options = replace(options, solver=before.solver)

    asked = {name: keywords[name] for name in reading_names if name in keywords}
    options = replace(options, reading=_reading(source, options.reading, asked))
    names = [name for name, value in keywords.items() if value is not None] + reading_names * ("reading" in keywords)
    return Request(options, {name: value for name, value in options.flat().items() if name in names})


def _reading(source: Any, base: Reading, asked: dict[str, Any]) -> Reading:
    """What is already decided stands: the phrases of a Corpus or of `init`, and the tokenizer of a Corpus."""
    if isinstance(source, Corpus):
        base = replace(source.reading, phrases=source.reading.phrases or base.phrases)
    reading = replace(base, **asked)
    if reading.phrases is True and base.phrases:
        reading = replace(reading, phrases=base.phrases)
    if isinstance(source, Corpus):
        if reading.tokenizer == "auto" and base.tokenizer in ("prose", "whitespace"):
            reading = replace(reading, tokenizer=base.tokenizer)
        if replace(reading, phrases=source.reading.phrases and reading.phrases) != source.reading:
            raise ValueError(f"this Corpus is already read; give {', '.join(asked)} to csg.Corpus instead")
    return reading
