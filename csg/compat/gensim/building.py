"""gensim's `build_vocab` and its steps: counting words, choosing among them, and giving them vectors."""

import logging
from collections.abc import Mapping
from typing import Any

import numpy as np

import csg
from csg._types import PathLike
from csg.compat.gensim.arguments import refuse, whole
from csg.compat.gensim.passes import Passes
from csg.compat.gensim.settings import Settings
from csg.compat.gensim.vocabulary import TrimRule, kept_words
from csg.corpus import Corpus
from csg.corpus.text import keep_chances
from csg.vectors import Vectors

logger = logging.getLogger(__name__)


def counts_of(corpus: Corpus) -> dict[Any, int]:
    return dict(zip(corpus.words, corpus.counts.tolist(), strict=True))


class Builder(Settings):
    raw_vocab: dict[Any, int]
    effective_min_count: int
    _kept: dict[Any, int]

    def _scan(self, passes: Passes) -> Corpus:
        passes.advance()
        corpus = passes.corpus
        self.corpus_count, self.corpus_total_words = corpus.n_sentences, corpus.n_tokens
        logger.info("collected %s", corpus)
        return corpus

    def _build(self, counts: Mapping[Any, int], rule: TrimRule | None, update: bool, **more: Any) -> None:
        self.raw_vocab = dict(counts)
        self.prepare_vocab(update, trim_rule=rule, **more)
        self.prepare_weights(update)

    def build_vocab(
        self,
        corpus_iterable: Any = None,
        corpus_file: PathLike | None = None,
        update: bool = False,
        progress_per: int = 10_000,
        keep_raw_vocab: bool = False,
        trim_rule: TrimRule | None = None,
        **kwargs: Any,
    ) -> None:
        refuse(dry_run=kwargs.get("dry_run"))
        counts = counts_of(self._scan(Passes(corpus_iterable, corpus_file)))
        self._build(counts, trim_rule, update, keep_raw_vocab=keep_raw_vocab, **kwargs)

    def build_vocab_from_freq(
        self,
        word_freq: Mapping[Any, int],
        keep_raw_vocab: bool = False,
        corpus_count: int | None = None,
        trim_rule: TrimRule | None = None,
        update: bool = False,
    ) -> None:
        self.corpus_count = corpus_count or 0
        self._build(word_freq, trim_rule, update, keep_raw_vocab=keep_raw_vocab)

    def scan_vocab(
        self,
        corpus_iterable: Any = None,
        corpus_file: PathLike | None = None,
        progress_per: int = 10_000,
        workers: int | None = None,
        trim_rule: TrimRule | None = None,
    ) -> tuple[int, int]:
        """The first of `build_vocab`'s three steps. It fills `raw_vocab`, and returns the tokens and sentences read."""
        corpus = self._scan(Passes(corpus_iterable, corpus_file))
        self.raw_vocab = counts_of(corpus)
        return corpus.n_tokens, corpus.n_sentences

    def prepare_vocab(
        self,
        update: bool = False,
        keep_raw_vocab: bool = False,
        trim_rule: TrimRule | None = None,
        min_count: int | None = None,
        sample: float | None = None,
        dry_run: bool = False,
    ) -> dict[str, int]:
        """The second, which chooses the words."""
        raw, options, known = self.raw_vocab, self._options(), self.native.vectors.index if update else {}
        least = options["min_count"] if min_count is None else min_count
        kept, self.effective_min_count = kept_words(raw, least, options["max_vocab"], trim_rule, known)
        counts = np.array(list(kept.values()), np.int64)
        chances = keep_chances(counts, options["sample"] if sample is None else sample)
        if not dry_run:
            self._kept, self.raw_vocab, self.min_count = kept, raw if keep_raw_vocab else {}, least
            self.sample = self.sample if sample is None else sample
        logger.info("min_count=%s keeps %d of %d words", self.effective_min_count, len(kept), len(raw))
        return {
            "drop_unique": len(raw) - len(kept),
            "retain_total": int(counts.sum()),
            "downsample_unique": int(np.count_nonzero(chances < 1)),
            "downsample_total": int(chances @ counts),
            "num_retained_words": len(kept),
        }

    def prepare_weights(self, update: bool = False) -> None:
        """The third, which gives them vectors."""
        kept, self._kept = self._kept, {}
        if len(kept) >= (1 if update else 2):
            options: dict[str, Any] = self._options() | {"min_count": 1, "max_vocab": None}
            self._publish(csg.untrained(Corpus.from_counts(kept), init=self.native if update else None, **options))
        elif not update:  # which is an error only in training
            self._model = None
            self.wv.adopt(Vectors(kept, np.zeros((len(kept), whole(self.vector_size)))), np.array([*kept.values()]))

    def reset_from(self, other_model: Settings) -> None:
        """Start afresh with another model's words and counts."""
        self._kept = dict(zip(other_model.wv.index_to_key, other_model.wv._counts.tolist(), strict=True))
        self.corpus_count, self.corpus_total_words = other_model.corpus_count, other_model.corpus_total_words
        self.prepare_weights()
