"""How often each word stands in each other word's window."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from csg._kernels.arrays import COUNT
from csg._kernels.cooccurrence import Segment
from csg._types import Array
from csg.corpus.spool import Spool
from csg.corpus.text import Text

_SMALL_TEXT = 500_000  # ids: a shorter text is subsampled several times over, so that no word is lost to chance
_LEAST_STEP = 2**12  # ids in a segment: every segment rewrites the counts, however tight the budget


@dataclass(frozen=True)
class Counts:
    """A sparse matrix: centre word c has entries[starts[c]:starts[c + 1]], in rising order of context word."""

    starts: Array
    entries: Array  # of COUNT
    repeats: int = 1  # the times that the text was counted


def count_pairs(text: Text, seed: int, threads: int, memory: int, advance: Callable[[float], object] = float) -> Counts:
    """Count every window, with distances weighted as shrinking windows would draw them.

    Memory stays within `memory`, plus a few numbers a word: half for the counts, old and new,
    which spill to disk past that; a quarter for a segment of text; a quarter for the rows being written.
    `advance` is told each share of the work as it is done.
    """
    length = len(text.ids)
    if text.thinned:
        text = text.repeated(_SMALL_TEXT)
    step = int(np.clip(memory // 4 // 8, _LEAST_STEP, 2**30))
    counts = Counts(np.zeros(text.n_words + 1, np.int64), np.empty(0, COUNT))
    for start in range(0, len(text.ids), step):
        stop = min(start + step, len(text.ids))
        segment = Segment(text.ids, text.lookup, seed, text.window, text.shrink, start, stop, text.n_words)
        blocks = np.cumsum(segment.room(counts.starts)) // step
        bounds = [0, *(np.flatnonzero(np.diff(blocks)) + 1), text.n_words]
        lengths = [np.zeros(1, np.int64)]
        with Spool(memory // 4, COUNT) as spool:
            for first, last in pairwise(bounds):
                block_lengths, entries = segment.add(counts.starts, counts.entries, first, last, threads)
                lengths.append(block_lengths)
                spool.append(entries)
            counts = Counts(np.cumsum(np.concatenate(lengths)), spool.array(), len(text.ids) // length)
        advance((stop - start) / len(text.ids))
    return counts
