"""The Corpus: any source, read once into ids."""

import copy
import hashlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from csg._kernels import count_threads
from csg._types import Array, PathLike, Word
from csg._validation import checked, checked_threads
from csg.corpus import prose
from csg.corpus.collocations import Rule, candidate_counts, learn_phrases
from csg.corpus.encoded import END, Encoded
from csg.corpus.matching import match_rows
from csg.corpus.phrases import PHRASE_PASSES, Phrase, Phrases, joined
from csg.corpus.reader import Reader
from csg.corpus.spool import MEMORY, Spool
from csg.corpus.tokenizers import LineTokenizer, Reading
from csg.files.native import check_name, open_tensors, save_tensors
from csg.progress import progress_bar

_BLOCK = 2**16


@dataclass(frozen=True)
class Report:
    """How much of a corpus a vocabulary covers."""

    tokens_read: int
    tokens_kept: int
    words_read: int
    words_kept: int

    @property
    def tokens_dropped(self) -> int:
        return self.tokens_read - self.tokens_kept

    def __str__(self) -> str:
        return (
            f"{self.tokens_read:,} tokens read, {self.tokens_kept:,} kept, {self.tokens_dropped:,} dropped; "
            f"{self.words_kept:,} of {self.words_read:,} words kept"
        )


def most_frequent(counts: Array, min_count: int, max_vocab: int | None) -> Array:
    """The places of the counts that a vocabulary keeps: greatest first, and ties in their given order."""
    kept = np.flatnonzero(counts >= max(min_count, 1))
    return kept[np.argsort(-counts[kept], kind="stable")][:max_vocab]


class Corpus:
    """Text or tokens, read once. Training chooses the vocabulary, so one Corpus serves many runs.

    source: a path to a text file, a table (CSV, TSV, JSON Lines, Parquet), an archive or a folder; any container of
        paths; "-" for standard input; an open file; an iterable of lines or of token lists; or a 2-D array of integers.
    encoding, lowercase, tokenizer, separator, column, errors, verbatim, phrases, nfc: as in `csg.train`.
    padding: the integer token that only fills out short walks, and is left out; None keeps all.
    memory: the bytes of ids to hold in memory; more go to a temporary file.
    share: (i, n) reads only the i-th of n parts of the files.

    `ids` is int32, with -1 after each sentence. Ids count up in order of first appearance, and
    index `words` and `counts`.
    """

    share = (0, 1)
    _has_tokens = True  # that came ready made, and so must stay as they are

    def __init__(
        self,
        source: Any,
        encoding: str = "utf-8",
        lowercase: bool = False,
        tokenizer: str | LineTokenizer = "auto",
        separator: str | None = None,
        *,
        column: str | int | None = None,
        errors: str = "strict",
        verbatim: bool = False,
        phrases: bool | Phrases = False,
        nfc: bool = True,
        padding: int | None = -1,
        memory: int = MEMORY,
        threads: int | None = None,
        progress: bool | None = None,
        share: tuple[int, int] = (0, 1),
    ) -> None:
        reading = Reading(encoding, lowercase, tokenizer, separator, column, errors, verbatim, phrases, nfc)
        threads = count_threads(checked_threads(threads))
        padding = None if padding is None else checked("padding", padding, int, low=-(2**63), high=2**63 - 1)
        reader = Reader(reading, padding, threads)
        with (
            Spool(checked("memory", memory, int, low=0, high=2**62)) as spool,
            progress_bar(progress, desc="reading", unit=" tokens", delay=1, leave=False) as bar,
        ):
            for ids in reader.read(source, share):
                spool.append(ids)
                bar.update(len(ids))
            text = Encoded(spool.array(), *reader.encoder.keys(), threads, memory)
        self.share, self._has_tokens, self._text = share, reader.has_tokens, text
        if reading.tokenizer == "auto":
            is_prose = reading.may_be_prose and prose.is_prose(self.prose_signs())
            reading = replace(reading, tokenizer="prose" if is_prose else "whitespace")
        if reading.tokenizer == "prose" and reader.has_text:
            text = prose.stripped(text)
        self._adopt(replace(reading, phrases=False), text)
        for _ in range(PHRASE_PASSES * (reading.phrases is True)):
            self._join(Phrases((self.find_phrases(),)))
        if isinstance(reading.phrases, Phrases):
            self._join(reading.phrases)

    @classmethod
    def from_counts(cls, counts: Mapping[Word, int]) -> "Corpus":
        """Words and their counts with no text, for `csg.untrained`."""
        corpus = cls([[word] for word in counts], padding=None, progress=False)
        corpus.counts = np.array([checked("a count", count, int, low=1, high=2**62) for count in counts.values()])
        corpus.n_tokens = int(corpus.counts.sum())
        return corpus

    def _adopt(self, reading: Reading, text: Encoded) -> None:
        self.reading, self._text = reading, text
        self.ids, self.counts = text.ids, text.counts
        self.ids.flags.writeable = self.counts.flags.writeable = False
        self.n_tokens = int(self.counts.sum())
        self.n_sentences = len(self.ids) - self.n_tokens
        for name in ("words", "fingerprint"):
            vars(self).pop(name, None)

    def _with(self, text: Encoded, **reading: Any) -> "Corpus":
        other = copy.copy(self)
        other._adopt(replace(self.reading, **reading), text)
        return other

    def prose_signs(self) -> Array:
        """What `tokenizer="auto"` goes by, which can be summed over the shares of a corpus."""
        return np.array([np.inf, 0, 0]) if self._has_tokens else prose.prose_signs(self._text)

    def as_prose(self) -> "Corpus":
        """This corpus, split at whitespace, as `tokenizer="prose"` would have read it."""
        return self._with(prose.stripped(self._text), tokenizer="prose")

    def with_phrases(
        self, min_count: int = 5, threshold: float | None = None, scoring: str = "npmi", connectors: Iterable[str] = ()
    ) -> "Corpus":
        """A corpus in which the pairs of words that belong together are joined by "_". Call it again for longer ones.

        A pair is joined if it is seen `min_count` times and its score is over `threshold`: by default 0.5 for
        "npmi", and 10 for "mikolov". `connectors`, such as "of", may stand inside a phrase but not at its ends.
        """
        rule = Rule(min_count, threshold, scoring, connectors)
        return self.joining(Phrases((learn_phrases(self._text, rule),)))

    def find_phrases(self) -> tuple[Phrase, ...]:
        """Those that `with_phrases` would join by default."""
        return learn_phrases(self._text, Rule())

    def candidate_counts(
        self, connectors: Iterable[str], glue: str, most: int
    ) -> Iterator[tuple[list[str], list[int]]]:
        """In batches, the `most` frequent words and candidates for phrases, spelt with `glue`, and their counts."""
        return candidate_counts(self._text, connectors, glue, most)

    def rejoined(self, phrases: Phrases) -> "Corpus":
        """As `joining`, but as if the tokens had come that way, so that a model will not join them in other text."""
        return self._with(self.joining(phrases)._text)

    def joining(self, phrases: Phrases) -> "Corpus":
        """A corpus in which these phrases are joined."""
        other = copy.copy(self)
        other._join(phrases)
        return other

    def joined_like(self, reading: Reading) -> "Corpus":
        """With the phrases of a model's reading, unless this has its own."""
        return (
            self.joining(reading.phrases) if isinstance(reading.phrases, Phrases) and not self.reading.phrases else self
        )

    def _join(self, phrases: Phrases) -> None:
        text, before = self._text, self.reading.phrases
        for joiner in phrases.joiners:
            text = joined(text, joiner)
        passes = before.passes if isinstance(before, Phrases) else ()
        self._adopt(replace(self.reading, phrases=Phrases(passes + phrases.passes)), text)

    def __repr__(self) -> str:
        return f"<Corpus of {self.n_tokens:,} tokens, {len(self.counts):,} distinct, in {self.n_sentences:,} sentences>"

    @cached_property
    def words(self) -> list[Word]:
        """Every distinct token."""
        return self.words_at(np.arange(len(self.counts)))

    def words_at(self, ids: Array) -> list[Word]:
        """The tokens that have these ids. Any other number is an IndexError."""
        return self._text.words_at(ids)

    def rows_in(self, index: Mapping[Word, int]) -> Array:
        """For each id, its token's place in `index`, or -1."""
        return match_rows(self.words_at, len(self.counts), index)

    def sentences(self) -> Iterator[list[Word]]:
        """The tokens as they were read."""
        words, sentence = self.words, []
        for first in range(0, len(self.ids), _BLOCK):
            for id in self.ids[first : first + _BLOCK].tolist():
                if id != END:
                    sentence.append(words[id])
                else:
                    yield sentence
                    sentence = []

    def part(self, index: int, n_parts: int) -> "Corpus":
        """One of `n_parts` near-equal runs of the ids, cut at a sentence end where one is near."""

        def cut(i: int) -> int:
            place = len(self.ids) * i // n_parts
            ends = np.flatnonzero(self.ids[place : place + _BLOCK] == END)
            return place + int(ends[0]) + 1 if i and len(ends) else place

        return self._with(replace(self._text, ids=self.ids[cut(index) : cut(index + 1)]))

    def report(self, min_count: int = 5, max_vocab: int | None = None) -> Report:
        """The tokens read, and those that training with these options would keep and drop."""
        kept = most_frequent(self.counts, min_count, max_vocab)
        return Report(self.n_tokens, int(self.counts[kept].sum()), len(self.counts), len(kept))

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the tokens and their order."""
        digest = hashlib.sha256()
        for array in (self._text.offsets, self._text.keys, self.ids):
            digest.update(array.data)
        return digest.hexdigest()

    def save(self, path: PathLike) -> None:
        """Write the ids, so that `Corpus.load` can skip the reading."""
        check_name(path, "a saved corpus holds ids, not text")
        tensors = {"ids": self.ids, "keys": self._text.keys, "key_offsets": self._text.offsets}
        save_tensors(path, "corpus", tensors, {"reading": self.reading.to_json()})

    @classmethod
    def load(cls, path: PathLike, mmap: bool = False, *, memory: int = MEMORY) -> "Corpus":
        """Open a saved corpus. Ids past `memory` bytes are copied to a temporary file, unless `mmap` maps them."""
        corpus, spool = cls.__new__(cls), Spool(checked("memory", memory, int, low=0, high=2**62))
        with spool, open_tensors(path, "corpus", mmap=True) as file:
            ids, keys = file.array("ids", np.int32, None), file.array("keys", np.uint8, None).copy()
            offsets = file.array("key_offsets", np.int64, None).copy()
            if offsets[0] != 0 or offsets[-1] != len(keys) or np.any(offsets[1:] < offsets[:-1]):
                raise ValueError("the tokens' offsets are out of order")
            if not mmap:
                spool.append(ids)
                ids = spool.array()
            corpus._adopt(
                Reading.from_json(file.facts["reading"]), Encoded(ids, keys, offsets, count_threads(), memory)
            )
        return corpus
