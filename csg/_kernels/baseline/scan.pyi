from csg._types import Array, Floats

WIDEST_SKETCH: int

def sketch(matrix: Floats, scales: Floats, n_workers: int) -> tuple[Array, Floats]: ...
def nearest(
    matrix: Floats,
    scales: Floats,
    query: Floats,
    topn: int,
    n_workers: int,
    sketched: tuple[Array, Floats] | None = None,
) -> tuple[Array, Floats]: ...
