"""A model in a few lines of text, for the command and for notebooks."""

from collections.abc import Sequence
from typing import Any

from csg.corpus import Reading


def count_phrases(reading: Reading) -> int:
    return 0 if isinstance(reading.phrases, bool) else sum(map(len, reading.phrases.passes))


def reading_lines(reading: Reading) -> list[str]:
    """What the text decided."""
    tokenizer = {
        "prose": "tokenizer: prose, which strips punctuation from the edges of words",
        "whitespace": "" if reading.separator else "tokenizer: whitespace, which keeps every token as it is",
    }.get(str(reading.tokenizer))
    return list(filter(None, [tokenizer, f"{count_phrases(reading):,} phrases" if reading.phrases else None]))


def training_line(history: Sequence[Any]) -> str:
    if not history:
        return "no epochs yet"
    speed = sum(epoch.tokens for epoch in history) / max(sum(epoch.seconds for epoch in history), 1e-9)
    return f"{history[-1].epoch} epochs at {speed:,.0f} words/s, loss {history[-1].loss:.4f}"
