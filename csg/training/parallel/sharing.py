"""How the members of a group divide a corpus, and a machine's cores."""

import os
import platform
import zlib
from dataclasses import replace
from typing import Any

from csg import _kernels
from csg.corpus import Corpus, Reading
from csg.corpus.phrases import PHRASE_PASSES, Phrases
from csg.corpus.prose import is_prose
from csg.corpus.sources import Paths
from csg.training.parallel.group import Group


def own_threads(group: Group, threads: int | None) -> int:
    """By default, ranks divide the cores that they have in common. One that is bound to its own keeps them all."""
    if group.size == 1:
        return _kernels.count_threads(threads)
    host, cores = platform.node(), os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else {0}
    sharers = sum(other == host and bool(theirs & cores) for other, theirs in group.gather((host, cores)))
    return threads or max(1, min(_kernels.count_threads(), _kernels.machine.count_cores() // sharers))


def own_share(group: Group, source: Any) -> tuple[int, int]:
    """This member's part. Files are divided when all ranks name the same ones; the leader reads stdin."""
    if group.size == 1:
        return 0, 1
    names = source if isinstance(source, str | Paths) else None
    return (group.rank, group.size) if group.gather(names).count(names) == group.size and names else (0, 1)


def without_copies(group: Group, corpus: Corpus) -> Corpus:
    """This member's part of `corpus` if every member holds the same one."""
    if group.size == 1:
        return corpus
    # Equal shares of one file are not copies.
    same = len(set(group.gather(corpus.fingerprint if corpus.share == (0, 1) else corpus.share))) == 1
    return corpus.part(group.rank, group.size) if same else corpus


def undecided(reading: Reading) -> Reading:
    """Without the steps that `decided` takes."""
    tokenizer = "whitespace" if reading.tokenizer == "auto" else reading.tokenizer
    return replace(reading, tokenizer=tokenizer, phrases=False if reading.phrases is True else reading.phrases)


def decided(group: Group, corpus: Corpus, reading: Reading) -> Corpus:
    """This member's corpus, with one tokenizer for all, and the phrases that any of them finds."""
    if group.size > 1 and reading.may_be_prose and is_prose(group.total(corpus.prose_signs())):
        with group.together():
            corpus = corpus.as_prose()
    if reading.phrases is True and not corpus.reading.phrases:
        for _ in range(PHRASE_PASSES):
            with group.together():
                found = corpus.find_phrases()
            pooled = tuple(sorted(set().union(*group.gather(found))))
            with group.together():
                corpus = corpus.joining(Phrases((pooled,)))
    with group.together():
        corpus = corpus.joined_like(reading)
    if group.size > 1:
        _check_same_reading(group, corpus)
    return corpus


def _check_same_reading(group: Group, corpus: Corpus) -> None:
    own = corpus.reading.to_json()
    ways = group.gather(zlib.crc32(ascii([own["tokenizer"], own["phrases"]]).encode()) if corpus.n_tokens else None)
    if len(set(ways) - {None}) > 1:
        raise ValueError(
            "the ranks' corpora have different tokenizers or phrases; name the tokenizer for each Corpus, "
            "and give phrases=True to train rather than to Corpus"
        )
