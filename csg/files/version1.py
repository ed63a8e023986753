"""Format version 1, brought into today's form as it is opened.

Its options hold None wherever a default ran. The values here are that release's, and never follow today's.
"""

from typing import Any

from csg._kernels.trees import huffman_tree
from csg._types import Array

_DEFAULTS = {
    "objective": "negative", "architecture": "skipgram", "solver": None, "dim": 100, "window": 5, "shrink_window": True,
    "min_count": 5, "max_vocab": None, "sample": 1e-3, "negative": 5, "noise_exponent": 0.75, "learning_rate": None,
    "epochs": None, "batch_size": None, "seed": 0, "deterministic": False,
    "lowercase": False, "tokenizer": "whitespace", "separator": None,
}  # fmt: skip


def upgrade(facts: dict[str, Any], tensors: dict[str, Array]) -> None:
    """Change both in place."""
    if "tree_counts" in tensors:
        counts = tensors.pop("tree_counts")
        if counts.ndim != 1 or counts.min() < 1 or counts.sum(dtype=float) > 2**62:
            raise ValueError("tree_counts are out of range")
        tensors["tree"] = huffman_tree(counts)
    if "identity" in facts:
        facts["units_per_epoch"] = facts["identity"]["schedule of this version of csg"][1]
        facts["run"] = _run(facts.pop("identity"))
        del facts["position"]["history"]
    if "optimiser" in tensors:
        tensors["moments"] = tensors.pop("optimiser")
    if "options" in facts:
        facts["options"]["reading"], facts["plan"] = facts.pop("reading"), None
        # A run under way must read its text as it began to.
        facts["options"]["reading"]["verbatim"] = "run" in facts
        if facts["report"]:  # a model made from two arrays has none, and nothing ran
            facts["options"] |= _defaults_that_ran(facts["options"])


def _run(identity: dict[str, Any]) -> dict[str, Any]:
    return {
        "given": {name: identity[name] for name, default in _DEFAULTS.items() if identity[name] != default},
        "ranks": identity["number of ranks"],
        "corpus": identity["corpus"],
        "origin": identity["init or freeze"],
    }


def _defaults_that_ran(options: dict[str, Any]) -> dict[str, Any]:
    """Softmax SGD's rate and batch followed the text, so they stay None; see `training.version1`."""
    softmax, cbow = options["objective"] == "softmax", options["architecture"] == "cbow"
    solver = options["solver"] or ("counts" if softmax and not cbow and options["batch_size"] != 1 else "sgd")
    counts = solver == "counts"
    rate = options["learning_rate"] or (0.05 if counts else None if softmax else 0.05 if cbow else 0.025)
    return {
        "solver": solver,
        "epochs": options["epochs"] or (15 if counts else 5),
        "learning_rate": [rate, rate / 250] if isinstance(rate, float) else rate,
        "batch_size": options["batch_size"] or (128 if counts else None),
    }
