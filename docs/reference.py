"""Writes reference.md from the docstrings. Run it after changing one: python docs/reference.py"""

import inspect
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import csg
from csg.compat.sklearn import Vectorizer

PAGE = Path(__file__).with_suffix(".md")
INTRODUCTION = """\
# Reference

This page lists csg's public names with their docstrings, from which `docs/reference.py` generates it.
`help(csg.train)` shows the same in Python, with the types. The gensim layer keeps [gensim's names](gensim.md).
"""
# Each name, with its public members. The other members serve csg's own modules, and may change.
PUBLIC: dict[str, tuple[Any, str]] = {
    "train": (csg.train, ""),
    "untrained": (csg.untrained, ""),
    "load": (csg.load, ""),
    "Corpus": (csg.Corpus, "report sentences words with_phrases save load from_counts"),
    "Model": (
        csg.Model,
        "words reading input_vectors output_vectors node_vectors summary predict_context recommend loss save "
        "from_arrays",
    ),
    "Vectors": (
        csg.Vectors,
        "load save dim most_similar most_similar_cosmul neighbors search similarity n_similarity doesnt_match "
        "get_mean_vector tokenize embed suggest subset with_subwords evaluate_analogies evaluate_word_pairs",
    ),
    "Epoch": (csg.Epoch, ""),
    "Options": (csg.Options, ""),
    "Plan": (csg.Plan, ""),
    "plot": (csg.plot, "word_map loss_curve"),
    "reference": (csg.reference, ""),
    "compat.sklearn.Vectorizer": (Vectorizer, ""),
}
RETURNED = csg.Model, csg.Options, csg.Plan  # which csg makes, so their constructors are not shown


def _call(name: str, thing: Any) -> str:
    """Its parameters and their defaults."""
    if not callable(thing) or thing in RETURNED:
        return name
    parameters = [each for each in inspect.signature(thing).parameters.values() if each.name != "self"]
    bare = inspect.Signature([each.replace(annotation=each.empty) for each in parameters])
    return textwrap.fill(f"{name}{bare}", 116, subsequent_indent="    ")


def _entry(heading: str, name: str, thing: Any) -> str:
    if not (text := inspect.getdoc(thing)):
        raise ValueError(f"{name} has no docstring")
    return f"{heading}\n\n```text\n{_call(name, thing)}\n\n{textwrap.indent(text, '    ')}\n```\n"


def _entries() -> Iterator[str]:
    for name, (thing, members) in PUBLIC.items():
        yield _entry(f"## {name}", f"csg.{name}", thing)
        for member in members.split():
            yield _entry(f"### {name}.{member}", member, getattr(thing, member))


def page() -> str:
    return "\n".join([INTRODUCTION, *_entries()])


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
