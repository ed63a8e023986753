"""Ids, with the tokens that they stand for."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from csg._kernels.tokens import BadToken, Encoder, count_ids, decode_keys
from csg._types import Array, Word
from csg.corpus.spool import Spool

END = -1
MAX_TOKEN_BYTES = 2**16
MAX_DISTINCT = 200_000_000


@dataclass(frozen=True, eq=False)
class Encoded:
    """Id i stands for the key keys[offsets[i]:offsets[i + 1]]. `threads` and `memory` are for any work on the ids."""

    ids: Array
    keys: Array
    offsets: Array
    threads: int
    memory: int
    keeps_empty: bool = False  # whether a sentence with no tokens keeps its END

    @cached_property
    def counts(self) -> Array:
        return count_ids(self.ids, len(self.offsets) - 1, self.threads)

    def words_at(self, ids: Array) -> list[Word]:
        return decode_keys(self.keys, self.offsets, np.asarray(ids).astype(np.int64, casting="same_kind"))

    def rewritten(self, blocks: Iterable[Array], keys: Array, firsts: Array, starts: Array, stops: Array) -> "Encoded":
        """As if the text were `blocks` of ids, spelt anew as `Encoder.encode_ids` describes."""
        encoder, new_ids = (
            Encoder(MAX_TOKEN_BYTES, MAX_DISTINCT, None, self.keeps_empty),
            np.zeros(len(starts), np.int32),
        )
        with Spool(self.memory) as spool:
            try:
                for block in blocks:
                    spool.append(encoder.encode_ids(block, keys, firsts, starts, stops, new_ids))
            except BadToken as error:
                raise ValueError(error.args[0]) from None
            return Encoded(spool.array(), *encoder.keys(), self.threads, self.memory, self.keeps_empty)
