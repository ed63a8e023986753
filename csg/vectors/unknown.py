"""Words that have no vector: the known words that are spelt like them, and the error."""

from collections.abc import Callable

from csg._kernels.spelling import sieve
from csg._types import Word

LONGEST_SPELLING = 200  # characters of a word that are compared


def near_spellings(word: str, words: list[Word], topn: int) -> list[int]:
    """The places of the word in other cases, and then of those within an edit for each three letters, up to three.

    Those with fewest edits come first, and then the earliest. An edit adds, drops or changes a character, or swaps
    two neighbours.
    """
    from rapidfuzz import process
    from rapidfuzz.distance import OSA

    word, most_edits = word[:LONGEST_SPELLING], min(max(len(word) // 3, 1), 3)
    sieved = sieve(word, words, most_edits)
    found = process.extract(word, sieved, scorer=OSA.distance, score_cutoff=most_edits, limit=topn)
    return [place for place, other in sieved.items() if other.lower() == word.lower()] + [place for *_, place in found]


class UnknownWord(KeyError):
    """A word that has no vector. Near spellings are looked for only if the message is read."""

    def __init__(self, word: object, suggest: Callable[[str, int], list[Word]] | None = None, more: str = "") -> None:
        super().__init__(word)
        self._suggest, self._more = suggest, more

    def __reduce__(self) -> tuple[type, tuple[object, None, str]]:
        """Without the vectors."""
        return UnknownWord, (self.args[0], None, self._ending())

    def _ending(self) -> str:
        near = self._suggest(str(self.args[0]), 3) if self._suggest else []
        return self._more + (f"; did you mean {', '.join(map(repr, near))}?" if near else "")

    def __str__(self) -> str:
        return f"{self.args[0]!r} is not in the vocabulary{self._ending()}"
