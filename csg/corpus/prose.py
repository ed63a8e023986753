"""Raw prose: telling it from prepared text, and stripping its punctuation. Both work on the distinct tokens."""

import re
import unicodedata

import numpy as np

from csg._kernels.prose import Edges, strip_keys
from csg._types import Array
from csg.corpus.encoded import END, Encoded

SAMPLE_TOKENS = 5000
# Of the tokens, that end a clause. Prose has 5% to 20%; the abbreviations of prepared news come to 1.5%.
LEAST_ATTACHED = 0.025
LEAST_EVIDENCE = 10  # such tokens: a line or two could be anything
_MARKS = ".,;:!?…،؛؟۔।॥։።፣፤"
_QUOTES = "\"'`´“”‘’„«»‹›()\\[\\]_*"
# Letters, and the marks and joiners of other scripts; but no digits or underscores, which identifiers have.
_LETTER = r"(?:[^\W\d_]|[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0981-\u0eff\u200c\u200d])"
_ENDS_CLAUSE = f"[¿¡{_QUOTES}]*{_LETTER}+(?:['’-]{_LETTER}+)*[{_QUOTES}]*[{_MARKS}][{_MARKS}{_QUOTES}]*"
_BLOCK = 2**18


def prose_signs(text: Encoded) -> Array:
    """About how many tokens there are, how many are words with a comma or the like attached, and how many one alone."""
    ids = text.ids
    if len(ids) > SAMPLE_TOKENS:
        ids = ids[np.random.default_rng(0).integers(len(ids), size=SAMPLE_TOKENS)]
    ids, counts = np.unique(ids[ids != END], return_counts=True)
    signs = np.array([counts.sum(), 0, 0], float)
    for word, count in zip(text.words_at(ids), counts.tolist(), strict=True):
        if isinstance(word, str) and not word[-1:].isalnum():
            signs[1:] += count * bool(re.fullmatch(_ENDS_CLAUSE, word)), count * (word in _MARKS)
    return np.asarray(signs * max(1, len(text.ids) / SAMPLE_TOKENS))


def is_prose(signs: Array) -> bool:
    """A tokenizer that has already been at the text leaves its punctuation standing alone, or takes it out."""
    n_tokens, attached, alone = signs
    return bool(attached > max(LEAST_ATTACHED * n_tokens, alone) and attached >= LEAST_EVIDENCE)


def _is_stripped(character: str) -> tuple[bool, bool]:
    """At a token's start, and at its end. Symbols stay, as in C++ and $5, and so do #tag, @name, C# and 50%."""
    is_punctuation = unicodedata.category(character)[0] == "P" or character in "`´"
    return is_punctuation and character not in "#@", is_punctuation and character not in "#%"


def stripped(text: Encoded) -> Encoded:
    """Cut at dashes, with the punctuation off the edges of every token, and none left empty."""
    blocks = (text.ids[first : first + _BLOCK] for first in range(0, len(text.ids), _BLOCK))
    return text.rewritten(blocks, text.keys, *strip_keys(text.keys, text.offsets, Edges(_is_stripped)))
