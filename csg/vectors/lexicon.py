"""Finding the vectors of words and texts: as they are written, as the corpus would have read them, or by subwords."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import repeat
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from csg._types import Array, Floats, Word
from csg._validation import checked
from csg.corpus.documents import read_documents
from csg.corpus.tokenizers import Reading
from csg.vectors import embedding
from csg.vectors.arguments import as_matrix, checked_topn, is_one_term, plain_words
from csg.vectors.embedding import corpus_shares
from csg.vectors.subwords import Subwords, spellings
from csg.vectors.unknown import UnknownWord, near_spellings

LONGEST_QUERY = 1000  # characters that might be one phrase
_PLAIN = Reading(tokenizer="whitespace")  # for vectors that do not say how their corpus was read


class Lexicon:
    """The words of `Vectors`, and their look-up."""

    reading: Reading | None = None
    """How the corpus was read, if that is known."""
    counts: Array | None = None
    """How often each word was seen, if that is known."""
    may_change = False
    """Whether the matrix's owner may still write into it, so that searches must keep no copy."""

    def __init__(self, words: Iterable[Word], matrix: ArrayLike, subwords: Subwords | None = None) -> None:
        self.words = plain_words(words)
        self.matrix = as_matrix(matrix)
        if len(self.words) != len(self.matrix):
            raise ValueError(f"there are {len(self.words):,} words for {len(self.matrix):,} vectors")
        self.index = dict(zip(self.words, range(len(self.words)), strict=True))
        """Each word's row."""
        if len(self.index) != len(self.words):
            raise ValueError(f"the word {Counter(self.words).most_common(1)[0][0]!r} is given more than once")
        self.subwords = subwords
        """The rows of character n-grams, or None."""
        if subwords:
            spellings(self.words)
            if subwords.matrix.shape[1] != self.dim:
                raise ValueError(f"the n-grams' vectors have {subwords.matrix.shape[1]} numbers, not {self.dim}")

    @property
    def dim(self) -> int:
        """The length of each vector."""
        return int(self.matrix.shape[1])

    def __repr__(self) -> str:
        return f"<Vectors of {len(self):,} words x {self.dim}{', with subwords' if self.subwords else ''}>"

    def __getstate__(self) -> dict[str, Any]:
        """Without what can be worked out again, or a tokenizer that cannot be pickled."""
        state = {name: value for name, value in vars(self).items() if name not in ("_scanner", "inverse_lengths")}
        return state | {"reading": self.reading and self.reading.for_pickling()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, matrix=as_matrix(state["matrix"]))

    def __len__(self) -> int:
        return len(self.words)

    def __iter__(self) -> Iterator[Word]:
        return iter(self.words)

    def __contains__(self, word: object) -> bool:
        return self._find(word) is not None

    def __getitem__(self, words: Word | Iterable[Word]) -> Floats:
        """A copy of one word's vector, or a matrix for a list of words."""
        if not is_one_term(words):
            return self._look_up(list(words))[0]  # type: ignore[arg-type]
        return np.array(self._look_up_one(words)[0])

    def _find(self, word: Any) -> int | None:
        row = self.index.get(word)
        if row is None and isinstance(word, str) and not word.isascii():
            return self.index.get(
                unicodedata.normalize("NFC", word), self.index.get(unicodedata.normalize("NFD", word))
            )
        return row

    def _as_read(self, word: Any) -> Any:
        """The token that the corpus would have made of a query that is not a word as it stands, if that is one."""
        reading = self.reading
        if reading is None or not isinstance(word, str) or self._find(word) is not None:
            return word
        lowered = reading.lower(word) if reading.lowercase else word
        is_one_token = word.isalnum() or callable(reading.tokenizer) or reading.separator or len(word) > LONGEST_QUERY
        if is_one_token or self._find(lowered) is not None:
            return lowered
        tokens = self.tokenize(word)
        return tokens[0] if len(tokens) == 1 else word

    def row_of(self, word: Any) -> int:
        """The row of `word`; if it is not there as written, of its other Unicode form, or of the word as it is read."""
        if (row := self._find(self._as_read(word))) is None:
            raise UnknownWord(word, self.suggest)
        return row

    def _gather(self, words: Sequence[Any]) -> tuple[Floats, Array]:
        """The vectors of some tokens, and their rows. One with no row gets -1, and its subwords' vector or zeros."""
        rows = np.fromiter(map(self.index.get, words, repeat(-1)), np.int64, len(words))
        for i in np.flatnonzero(rows < 0).tolist():
            if (row := self._find(words[i])) is not None:
                rows[i] = row
        if not len(unseen := np.flatnonzero(rows < 0)):
            return self.matrix[rows], rows
        vectors = np.zeros((len(rows), self.dim), np.float32)
        vectors[rows >= 0] = self.matrix[rows[rows >= 0]]
        if self.subwords:
            texts = [i for i in unseen.tolist() if isinstance(words[i], str)]
            vectors[texts] = self.subwords.compose([words[i] for i in texts])
        return vectors, rows

    def _look_up(self, words: Sequence[Any]) -> tuple[Floats, Array]:
        """The same for the words of a query, which must all have a vector."""
        vectors, rows = self._gather([word if word in self.index else self._as_read(word) for word in words])
        if len(lacking := (unseen := np.flatnonzero(rows < 0))[~vectors[unseen].any(axis=1)]):
            more = ", and none of its n-grams is known" if self.subwords else ""
            raise UnknownWord(words[lacking[0]], self.suggest, more)
        return vectors, rows

    def _look_up_one(self, word: Any) -> tuple[Floats, int]:
        if (row := self.index.get(word)) is not None:
            return self.matrix[row], row
        vectors, rows = self._look_up([word])
        return vectors[0], int(rows[0])

    def tokenize(self, text: str) -> list[Word]:
        """The tokens of `text` as the corpus was read, known or not. Other tools' vectors split at whitespace."""
        (read,) = read_documents([checked("text", text, str)], self.reading or _PLAIN, 1)
        return read.words_at(read.ids[:-1])

    def embed(self, texts: Iterable[str | Iterable[Word]], weighting: str = "mean") -> Floats:
        """A row for each text or list of tokens: the mean of its words' vectors, or zeros if none has one.

        Words with no vector are left out. `weighting="sif"` counts frequent words less.
        """
        is_plain = checked("weighting", weighting, str, choices=embedding.WEIGHTINGS) == "mean"
        return embedding.embed(texts, self.reading or _PLAIN, self._gather, None if is_plain else self.shares, self.dim)

    @cached_property
    def shares(self) -> Floats:
        """Each word's share of the corpus: from `counts`, or else by Zipf's law. A subset keeps those of the whole."""
        return corpus_shares(self.counts, len(self))

    def suggest(self, word: str, topn: int = 5) -> list[Word]:
        """Known words that are spelt like `word`: in another case, and then by fewest edits and by frequency."""
        topn = min(checked_topn(topn), len(self))
        checked("word", word, str)
        rows = near_spellings(word.lower() if self.reading and self.reading.lowercase else word, self.words, topn)
        cases = [self._find(each) for each in (word, word.lower(), word.capitalize(), word.upper())]
        return [self.words[row] for row in dict.fromkeys([row for row in cases if row is not None] + rows)][:topn]
