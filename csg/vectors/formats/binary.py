"""Reading word2vec's binary records."""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from csg._kernels.records import read_records
from csg.vectors.formats.rows import MAX_RECORD_BYTES, Rows


def read_binary(rows: Rows, blocks: Iterator[bytes]) -> None:
    held, wanted = b"", rows.limit or rows.count or 0
    rows.other_cause = "; or a word before it holds a space, which this format cannot mark"
    for block in chain(filter(None, blocks), [b""]):
        held += block
        room = rows.room(min(len(held) // (4 * rows.dim), wanted - len(rows.keys)))
        keys, used = read_records(held, room.view(np.uint8), not block)
        if b"\n" in (joined := b"".join(keys)) or b"\0" in joined:
            break
        rows.keys += keys
        held = held[used:]
        if rows.is_full:
            return
        if len(held) > MAX_RECORD_BYTES:
            break
    if held.strip():
        cut = len(rows.keys) < wanted and len(held) < 4 * rows.dim + 1024
        raise ValueError(
            f"{rows.path} does not fit its header of {rows.count:,} x {rows.dim} after vector {len(rows.keys):,}: "
            + ("it is truncated, or " if cut else "")
            + "the header's count or width is wrong, or a word holds a space"
        )
