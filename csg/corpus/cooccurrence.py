"""How often each word stands in each other word's window."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from csg._kernels.arrays import COUNT
from csg._kernels.cooccurrence import Segment
from csg._types import Array
from csg.corpus.spool import Spool
from csg.corpus.text import Text

_SMALL_TEXT = 500_000  # ids: a shorter text is subsampled several times over, so that no word is lost to chance
_LEAST_STEP = 2**12  # ids in a segment, however tight the budget
_MOST_RUNS = 64  # each holds a file open, and a number for each word


@dataclass(frozen=True)
class Counts:
    """A sparse matrix: centre word c has entries[starts[c]:starts[c + 1]], in rising order of context word."""

    starts: Array
    entries: Array  # of COUNT
    repeats: int = 1  # the times that the text was counted


def count_pairs(text: Text, seed: int, threads: int, memory: int, advance: Callable[[float], object] = float) -> Counts:
    """Count every window, with distances weighted as shrinking windows would draw them.

    Each segment of text leaves a run of counts. They are added up whenever the later ones hold as much as the first,
    so the time is linear in the text. Memory stays within `memory`, plus some numbers a word: half for the runs and
    their sum, which spill to disk past that; a quarter for a segment; a quarter for the rows being written.
    `advance` is told each share of the work as it is done.
    """
    length = len(text.ids)
    if text.thinned:
        text = text.repeated(_SMALL_TEXT)
    step = int(np.clip(memory // 4 // 8, _LEAST_STEP, 2**30))
    runs: list[Counts] = []
    for start in range(0, len(text.ids), step):
        stop = min(start + step, len(text.ids))
        segment = Segment(text.ids, text.lookup, seed, text.window, text.shrink, start, stop, text.n_words)
        sizes = [run.entries.nbytes for run in runs]
        if stop == len(text.ids) or len(runs) == _MOST_RUNS or sum(sizes[1:]) >= sum(sizes[:1]):
            runs = [_add_up(segment, runs, step, threads, memory // 4)]
        else:
            runs.append(_add_up(segment, [], step, threads, memory // 4 - sum(sizes)))
        advance((stop - start) / len(text.ids))
    return replace(runs[0], repeats=len(text.ids) // length)


def _add_up(segment: Segment, earlier: list[Counts], step: int, threads: int, memory: int) -> Counts:
    room = segment.room(earlier)
    bounds = [0, *(np.flatnonzero(np.diff(np.cumsum(room) // step)) + 1), len(room)]
    lengths = [np.zeros(1, np.int64)]
    with Spool(max(memory, 0), COUNT) as spool:
        for first, last in pairwise(bounds):
            block_lengths, entries = segment.add(earlier, room, first, last, threads)
            lengths.append(block_lengths)
            spool.append(entries)
        return Counts(np.cumsum(np.concatenate(lengths)), spool.array())
