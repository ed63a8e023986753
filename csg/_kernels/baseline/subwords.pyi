from csg._types import Array, Floats
from csg.vectors.subwords import Lists

def add_lists(totals: Floats, lists: Lists, rows: Floats, n_workers: int) -> None: ...
def spread(
    vectors: Floats,
    own: Floats,
    before: Floats,
    ngrams: Floats,
    of_words: Lists,
    of_ngrams: Lists,
    held: Array,
    anchors: Floats | None,
    damping: float,
    decay: float,
    n_workers: int,
) -> None: ...
