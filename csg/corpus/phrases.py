"""Phrases: which runs of tokens are joined into one, and joining them."""

from collections.abc import Callable, Container, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from csg._kernels.phrases import Index, candidates, hash_keys, join
from csg._types import Array
from csg.corpus.encoded import Encoded

Phrase = tuple[str, ...]
PHRASE_PASSES = 2  # of phrases=True, which so reach four words
JOINER = b"_"
DIVIDER = b"\xff"  # which no UTF-8 holds, so that (a_b, c) and (a, b_c) hash apart
SEGMENT = 2**20  # ids that a thread takes at once, in about 40 bytes each


@dataclass(frozen=True, repr=False)
class Phrases:
    """For each pass over a text, the phrases that it joins. Each is a word, any connectors, and a word."""

    passes: tuple[tuple[Phrase, ...], ...]

    def __post_init__(self) -> None:
        passes = tuple(tuple(map(tuple, phrases)) for phrases in self.passes)
        for phrase in (phrase for phrases in passes for phrase in phrases):
            if len(phrase) < 2 or not all(isinstance(word, str) for word in phrase):
                raise ValueError(f"a phrase is two words or more, not {phrase!r}")
        object.__setattr__(self, "passes", passes)

    @cached_property
    def joiners(self) -> list["Joiner"]:
        return list(map(Joiner, self.passes))

    def within(self, words: Container[object]) -> "Phrases":
        """Only those that are among `words`, or that a later pass needs. The rest would hide the words inside them."""
        passes: list[tuple[Phrase, ...]] = []
        needed: set[str] = set()
        for phrases in reversed(self.passes):
            passes.insert(0, tuple(each for each in phrases if (name := "_".join(each)) in words or name in needed))
            needed.update(*passes[0])
        return Phrases(tuple(passes))

    def __reduce__(self) -> tuple[type, tuple[object]]:
        return Phrases, (self.passes,)

    def __repr__(self) -> str:
        return f"<Phrases: {' and '.join(f'{len(phrases):,}' for phrases in self.passes)}>"


def as_keys(texts: Iterable[bytes]) -> tuple[Array, Array]:
    """End to end, and their offsets."""
    keys = list(texts)
    return np.frombuffer(b"".join(keys), np.uint8), np.cumsum([0, *map(len, keys)], dtype=np.int64)


def _spelt(phrases: Iterable[Phrase], glue: bytes) -> Iterator[bytes]:
    return (glue.join([word.encode("utf-8", "surrogatepass") for word in phrase]) for phrase in phrases)


def in_waves[T](work: Callable[[int], T], items: range, threads: int) -> Iterator[T]:
    """As `map`, on threads, with no more results waiting than there are threads."""
    if len(items) < 2:  # starting a thread would take longer than a short text does
        yield from map(work, items)
        return
    with ThreadPoolExecutor(threads) as pool:
        for first in range(0, len(items), threads):
            yield from pool.map(work, items[first : first + threads])


class Scanner:
    """The candidates for phrases in a text, a segment at a time."""

    def __init__(self, text: Encoded, connectors: Iterable[str]) -> None:
        self.text = text
        self.word_hashes, self._terms = hash_keys(text.keys, text.offsets)
        index = Index(hash_keys(*as_keys(_spelt(((word,) for word in set(connectors)), b"")))[0])
        self.is_connector = index.find(self.word_hashes) >= 0
        self._step = int(np.clip(len(text.ids) // text.threads + 1, SEGMENT // 16, SEGMENT))

    def candidates(self, start: int, glue: bytes) -> tuple[Array, Array]:
        """For each place in a segment, the hash and the length of the candidate that begins there; 0 for none."""
        stop = min(start + self._step, len(self.text.ids))
        return candidates(self.text.ids, start, stop, self._terms, self.is_connector.view(np.uint8), glue[0])

    def each_segment[T](self, work: Callable[[int], T]) -> Iterator[T]:
        """`work` is given the segment's start."""
        return in_waves(work, range(0, len(self.text.ids), self._step), self.text.threads)


class Joiner:
    """The phrases of one pass, ready to be looked up."""

    def __init__(self, phrases: tuple[Phrase, ...]) -> None:
        # A connector that is inside no phrase keeps its neighbours apart just as any other word does.
        self.connectors = {word for phrase in phrases for word in phrase[1:-1]}
        self.index = Index(hash_keys(*as_keys(_spelt(phrases, DIVIDER)))[0])
        self.keys, self.offsets = as_keys(_spelt(phrases, JOINER))


def joined(text: Encoded, joiner: Joiner) -> Encoded:
    """With these phrases made single tokens, from left to right."""
    scanner, index, n_keys = Scanner(text, joiner.connectors), joiner.index, len(text.offsets) - 1

    def find(start: int) -> tuple[Array, Array, Array]:
        hashes, lengths = scanner.candidates(start, DIVIDER)
        return text.ids[start : start + len(hashes)], index.find(hashes), lengths

    def blocks() -> Iterator[Array]:
        overhang = 0
        for found in scanner.each_segment(find):
            ids, overhang = join(*found, n_keys, overhang)
            yield ids

    offsets = np.concatenate([text.offsets, len(text.keys) + joiner.offsets[1:]])
    return text.rewritten(
        blocks(), np.concatenate([text.keys, joiner.keys]), np.arange(len(offsets)), offsets[:-1], offsets[1:]
    )
