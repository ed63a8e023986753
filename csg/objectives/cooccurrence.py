"""How often each word stands in each other word's window."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from csg._kernels.cooccurrence import Segment
from csg._types import Array
from csg.corpus import Spool
from csg.objectives.text import Text
from csg.options import Options

_SMALL_TEXT = 500_000
_LEAST_STEP = 2**12


@dataclass(frozen=True)
class Counts:
    """A sparse matrix: centre word c has entries[starts[c]:starts[c + 1]], in rising order of context word."""

    starts: Array
    entries: Array  # (n, 2) int32: a context word and the bits of its float32 weight

    @property
    def weights(self) -> Array:
        return self.entries.view(np.float32)[:, 1]


def count_pairs(
    text: Text, options: Options, seed: int, threads: int, advance: Callable[[float], object] = float
) -> Counts:
    """Count every window, with distances weighted as shrinking windows would draw them.

    Memory stays within `options.memory`, plus a few numbers a word: half for the counts, old and new,
    which spill to disk past that; a quarter for a segment of text; a quarter for the rows being written.
    `advance` is told each share of the work as it is done.
    """
    if options.sample:
        text = text.repeated(_SMALL_TEXT)
    step = int(np.clip(options.memory // 4 // 8, _LEAST_STEP, 2**30))
    counts = Counts(np.zeros(text.n_words + 1, np.int64), np.empty((0, 2), np.int32))
    for start in range(0, len(text.ids), step):
        stop = min(start + step, len(text.ids))
        segment = Segment(text.ids, text.lookup, seed, options.window, options.shrink_window, start, stop, text.n_words)
        blocks = np.cumsum(segment.room(counts.starts)) // step
        bounds = [0, *(np.flatnonzero(np.diff(blocks)) + 1), text.n_words]
        lengths = [np.zeros(1, np.int64)]
        with Spool(options.memory // 4) as spool:
            for first, last in pairwise(bounds):
                block_lengths, entries = segment.add(counts.starts, counts.entries, first, last, threads)
                lengths.append(block_lengths)
                spool.append(entries)
            counts = Counts(np.cumsum(np.concatenate(lengths)), spool.array().reshape(-1, 2))
        advance((stop - start) / len(text.ids))
    return counts
