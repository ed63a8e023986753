"""Merging the ranks' weights. Each rank holds the whole model, and trains it on its share of the corpus."""

import numpy as np

from csg import _kernels
from csg._kernels.memory import require_memory
from csg._types import Array, Floats
from csg.training.parallel.group import MESSAGE_FLOATS, Group

HOT_ROWS = 2048  # for each rank up to eight, merged after every round: more replicas drift apart sooner
# Each later tier has this many times the rows, and is merged this many times less often. By Zipf's law a row then
# meets about as many tokens between merges in every tier, and the tiers cost the same.
TIER_GROWTH = 4
LONGEST_PERIOD = 16  # rounds: a checkpoint waits for all rows to be merged


class RankMerge:
    """Row r belongs to rank r % size, which gathers its changed versions, merges them and sends it back to all."""

    bytes_sent = 0
    """Of rows that this process has sent in merges."""

    def __init__(self, group: Group, rows: Floats, heat: Array) -> None:
        """Take `rows` as the weights that all ranks now agree on. `heat` says how often each is used."""
        self._group, self._rows = group, rows
        self._tiers: list[tuple[int, Array]] = []
        if group.size == 1:
            return
        with group.together():
            require_memory(rows.nbytes, "the weights as last merged", "run fewer ranks on each machine")
            self._agreed = rows.copy()
        order = np.argsort(-heat, kind="stable").astype(np.int32)
        first, period, slack = 0, 1, 2 if group.size == 2 else 1  # two replicas drift apart slowly
        while first < len(order):
            stop = HOT_ROWS * min(group.size, 8) * period if period < LONGEST_PERIOD else len(order)
            # Rows that are all equally hot, as the softmax's outputs are, stay in one tier.
            stop = max(stop, int(np.count_nonzero(np.isinf(heat))))
            tier = np.sort(order[first:stop])
            for piece in np.array_split(tier, len(tier) * rows.shape[1] // (MESSAGE_FLOATS * group.size) + 1):
                self._tiers.append((period * slack, piece[np.argsort(piece % group.size, kind="stable")]))
            first, period = stop, period * TIER_GROWTH

    def merge(self, round_number: int | None) -> bool:
        """Merge the rows that are due after this round of an epoch, or for None all. Returns whether all were."""
        due = [rows for period, rows in self._tiers if round_number is None or round_number % period == 0]
        for rows in due:
            self._merge_rows(rows)
        return len(due) == len(self._tiers)

    def accept(self, span: slice) -> None:
        """Take these rows as agreed, since every rank has made the same change to them."""
        if self._tiers:
            self._agreed[span] = self._rows[span]

    def _merge_rows(self, due: Array) -> None:
        kernels, group = _kernels.simd.merge, self._group
        changed = kernels.changed_rows(self._rows, self._agreed, due)
        sending = np.bincount(changed % group.size, minlength=group.size)
        rows, versions = group.exchange([changed, self._rows.take(changed, 0)], sending)
        merged = kernels.merge_versions(self._agreed, rows, versions)
        rows, versions = group.exchange([merged, self._agreed.take(merged, 0)], None)
        self._agreed[rows] = self._rows[rows] = versions
        n_sent = len(changed) - sending[group.rank] + len(merged) * (group.size - 1)
        RankMerge.bytes_sent += int(n_sent) * 4 * (1 + versions.shape[1])
