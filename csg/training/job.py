"""The Job: one rank's text in the vocabulary's terms, with what it must know of the other ranks' texts."""

from dataclasses import dataclass

from csg.corpus import Corpus
from csg.corpus.text import Text, window_radius
from csg.options import Options
from csg.training.parallel.group import Group
from csg.training.vocabulary import Vocabulary


class NoPairsError(ValueError):
    """The text has nothing to learn from."""


@dataclass(frozen=True)
class Job:
    text: Text
    vocabulary: Vocabulary
    rank: int
    lengths: list[int]  # of each rank's text, in ids
    context_size: float  # the greatest of any rank's text

    @property
    def ranks(self) -> int:
        return len(self.lengths)


def make_job(corpus: Corpus, vocabulary: Vocabulary, options: Options, group: Group) -> Job:
    assert options.sample is not None
    with group.together():
        window = window_radius(options.window, corpus.ids)
    text = Text.build(
        corpus.ids,
        vocabulary.rows,
        vocabulary.seen if vocabulary.is_counted else vocabulary.counts,
        options.sample,
        max(group.gather(window)),
        options.shrinks,
        vocabulary.seen,
    )
    has_pairs, lengths, contexts = zip(*group.gather((text.has_pairs(), len(text.ids), text.context_size)), strict=True)
    if not any(has_pairs):
        more_words = "lower min_count" if vocabulary.is_counted else "leave out update_vocabulary=False"
        raise NoPairsError(
            f"no sentence holds two words of the vocabulary: {vocabulary.report}; put a whole sentence on each "
            f'line or in each list, {more_words}, or set separator or tokenizer="chinese" to suit the text'
        )
    return Job(text, vocabulary, group.rank, list(lengths), max(contexts))
