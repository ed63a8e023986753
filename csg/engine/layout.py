"""The model's weights as the kernels want them: named blocks of rows in one array, padded and aligned.

One array means that one merge, one checkpoint and one broadcast serve every block. A new block needs a name here
and a length in `block_lengths`.
"""

from collections.abc import Mapping
from itertools import accumulate

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from csg._kernels.arrays import LINE, aligned_zeros
from csg._kernels.memory import require_memory
from csg._types import Array, Floats
from csg.options import Options

INPUTS = "input_vectors"
OUTPUTS = "output_vectors"
NODES = "node_vectors"
_STEP = 4096  # rows moved at once, which bounds the copy that an overlapping move makes


def block_lengths(options: Options, n_words: int) -> dict[str, int]:
    """The blocks that these options train, in order, and the rows of each."""
    lengths = {INPUTS: n_words}
    if options.uses("negative") or options.uses("softmax"):
        lengths[OUTPUTS] = n_words
    if options.uses("hierarchical"):
        lengths[NODES] = n_words  # as in word2vec, one more than the tree has
    return lengths


class Weights:
    """`rows` holds every block, and starts as zeros. `spans` says where each block is."""

    def __init__(self, lengths: Mapping[str, int], dim: int) -> None:
        self.dim = dim
        stops = accumulate(lengths.values())
        self.spans = {name: slice(stop - lengths[name], stop) for name, stop in zip(lengths, stops, strict=True)}
        n_rows, stride = sum(lengths.values()), -(-dim // LINE) * LINE
        require_memory(
            4 * n_rows * stride,
            f"{len(lengths)} matrices of {max(lengths.values()):,} x {dim:,}",
            "lower dim or max_vocab, or raise min_count",
        )
        self.rows = aligned_zeros(n_rows, stride)

    @classmethod
    def holding(cls, blocks: Mapping[str, Floats]) -> "Weights":
        weights = cls({name: len(block) for name, block in blocks.items()}, blocks[INPUTS].shape[1])
        for name, block in blocks.items():
            weights[name][:] = block
        return weights

    def __getitem__(self, name: str) -> Floats:
        """A writable view of a block, without the padding."""
        return self.rows[self.spans[name], : self.dim]

    def padded(self, name: str) -> Floats:
        return self.rows[self.spans[name]]

    def per_row(self, values: Mapping[str, ArrayLike], dtype: DTypeLike) -> Array:
        """One value for each row, from those of each block. A block that is not named gets zeros."""
        joined = np.zeros(len(self.rows), dtype)
        for name, span in self.spans.items():
            joined[span] = values.get(name, 0)
        return joined

    def finish(self) -> dict[str, Floats]:
        """Contiguous blocks, made by closing up the padding in place. The weights are then spent."""
        packed = self.rows.reshape(-1)[: len(self.rows) * self.dim].reshape(-1, self.dim)
        for first in range(0, len(packed), _STEP):
            packed[first : first + _STEP] = self.rows[first : first + _STEP, : self.dim]
        del self.rows
        return {name: packed[span] for name, span in self.spans.items()}
