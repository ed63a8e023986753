"""Analogies and word-pair correlations, scored as gensim scores them."""

import unicodedata
from collections import Counter
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from csg._types import Array, PathLike, Word
from csg.vectors.benchmark_files import read_lines, read_pairs
from csg.vectors.cosines import Space


class Question(NamedTuple):
    section: str
    words: tuple[str, ...]
    correct: bool


@dataclass(frozen=True)
class Section:
    correct: int
    answered: int  # the questions whose four words are all known
    total: int

    @property
    def accuracy(self) -> float:
        return self.correct / self.answered if self.answered else 0.0

    @property
    def coverage(self) -> float:
        return self.answered / self.total if self.total else 0.0

    def __str__(self) -> str:
        return f"{self.accuracy:.1%} right of {self.answered:,} answered (coverage {self.coverage:.1%})"

    def to_json(self) -> dict[str, Any]:
        return {"accuracy": self.accuracy, "coverage": self.coverage, "answered": self.answered, "total": self.total}


@dataclass(frozen=True)
class AnalogyScore(Section):
    vocabulary: int  # the number of words searched
    sections: dict[str, Section]
    questions: list[Question] = field(repr=False)  # those answered

    def __str__(self) -> str:
        lines = [f"  {name}: {section}" for name, section in self.sections.items()]
        return "\n".join([f"{super().__str__()}, among {self.vocabulary:,} words", *lines])

    def to_json(self) -> dict[str, Any]:
        sections = {name: section.to_json() for name, section in self.sections.items()}
        return super().to_json() | {"vocabulary": self.vocabulary, "sections": sections}


@dataclass(frozen=True)
class PairScore:
    spearman: float
    pearson: float
    answered: int  # the pairs whose two words are known
    total: int
    vocabulary: int

    @property
    def coverage(self) -> float:
        return self.answered / self.total

    def __str__(self) -> str:
        return (
            f"Spearman {self.spearman:.3f}, Pearson {self.pearson:.3f} on {self.answered:,} pairs "
            f"(coverage {self.coverage:.1%}), among {self.vocabulary:,} words"
        )

    def to_json(self) -> dict[str, Any]:
        return {"coverage": self.coverage, **vars(self)}


def _first_rows(vocabulary: list[Word], limit: int, fold: bool) -> tuple[list[str], dict[str, int]]:
    """Each row's spelling, and each spelling's first (most frequent) row."""
    spellings = [unicodedata.normalize("NFC", str(word)) for word in vocabulary[:limit]]
    spellings = [spelling.upper() for spelling in spellings] if fold else spellings
    return spellings, dict(zip(reversed(spellings), range(limit - 1, -1, -1), strict=True))


def analogies(vocabulary: list[Word], space: Space, path: PathLike, fold: bool) -> AnalogyScore:
    """The answer is the word nearest to b - a + c, leaving out a, b and c in any case."""
    spellings, row_of = _first_rows(vocabulary, limit := len(space.matrix), fold)
    totals: Counter[str] = Counter()
    section, questions, asked = "all", [], []
    for number, line in read_lines(path):
        if line.lstrip().startswith(":"):
            section = line.strip()[1:].strip()
            continue
        words = (line.upper() if fold else line).split()
        if len(words) != 4:
            raise ValueError(f"{path}, line {number}: an analogy has four words, not {line[:80]!r}")
        totals[section] += 1
        if all(word in row_of for word in words):
            questions.append([row_of[word] for word in words])
            asked.append((section, tuple(words)))
    if not questions:
        raise ValueError(f"{path}: none of its {totals.total():,} analogies has all four words in the vectors")
    a, b, c, _ = np.array(questions).T
    nearest, _ = space.nearest(space.units(b) - space.units(a) + space.units(c), 8)
    marked = []
    for (*given, expected), rows, (section, written) in zip(questions, nearest.tolist(), asked, strict=True):
        guesses = [row_of[spellings[row]] for row in rows if row not in given][:5]
        marked.append(Question(section, written, next((g for g in guesses if g not in given), None) == expected))
    answered, right = Counter(q.section for q in marked), Counter(q.section for q in marked if q.correct)
    sections = {name: Section(right[name], answered[name], total) for name, total in totals.items()}
    return AnalogyScore(right.total(), len(marked), totals.total(), limit, sections, marked)


def _ranks(values: Array) -> Array:
    """Equal values share the mean of their ranks."""
    _, group, sizes = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((np.cumsum(sizes) - (sizes - 1) / 2)[group])


def word_pairs(vocabulary: list[Word], space: Space, path: PathLike, fold: bool) -> PairScore:
    _, row_of = _first_rows(vocabulary, limit := len(space.matrix), fold)
    rated = read_pairs(path)
    pairs, ratings, total = [], [], len(rated)
    for written, rating in rated:
        words = [word.upper() if fold else word for word in written]
        if all(word in row_of for word in words):
            pairs.append([row_of[word] for word in words])
            ratings.append(rating)
    first, second = np.array(pairs, np.int64).reshape(-1, 2).T
    cosines = np.einsum("ij,ij->i", space.units(first), space.units(second))
    if len(set(ratings)) < 2 or len(set(cosines.tolist())) < 2:
        raise ValueError(
            f"{path}: only {len(pairs)} of its {total:,} pairs are in the vectors; too few differ to correlate"
        )
    spearman = np.corrcoef(_ranks(cosines), _ranks(np.array(ratings)))[0, 1]
    return PairScore(float(spearman), float(np.corrcoef(cosines, ratings)[0, 1]), len(pairs), total, limit)


def p_value(correlation: float, n_pairs: int) -> float:
    """The chance of a correlation as far from 0 between unrelated numbers, by Student's t.

    With r = sin(a), the density of a is proportional to cos(a) to the power of n - 3.
    """
    if n_pairs < 3:
        return 1.0
    nodes, weights = np.polynomial.legendre.leggauss(400)
    tail, whole = (
        weights @ np.cos(start + (np.pi / 2 - start) * (nodes + 1) / 2) ** (n_pairs - 3) * (np.pi / 2 - start)
        for start in (np.arcsin(min(abs(correlation), 1)), 0)
    )
    return float(tail / whole)
