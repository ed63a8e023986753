"""The error for a word that has no vector."""

import difflib
from collections.abc import Sequence

from csg._types import Word


class UnknownWord(KeyError):
    """A word that has no vector. Near spellings are looked for only if the message is read."""

    def __init__(self, word: object, words: Sequence[Word] = (), more: str = "") -> None:
        super().__init__(word)
        self._words, self._more = words, more

    def __str__(self) -> str:
        word = self.args[0]
        spellings = {str(known): known for known in self._words[:200_000]}
        near = [text for text in (str(word), str(word).lower(), str(word).capitalize()) if text in spellings]
        near += difflib.get_close_matches(str(word)[:100], spellings, 3, 0.7)
        hint = f"; did you mean {', '.join(repr(spellings[text]) for text in dict.fromkeys(near))}?" if near else ""
        return f"{word!r} is not in the vocabulary{self._more}{hint}"
