from csg._types import Array, Floats

TILE_SHAPE: tuple[int, int]
POOL_SHAPE: tuple[int, int]

class Trainer:
    def __init__(
        self,
        weights: Floats,
        dim: int,
        ids: Array,
        lookup: Array,
        *,
        window: int,
        shrink: bool,
        cbow: bool,
        chunk_size: int,
        negative: int,
        alias: Array | None,
        links: Array | None,
        frozen: Array | None,
    ) -> None: ...
    def rows_per_chunk(self) -> int: ...
    def train(
        self,
        seed: int,
        starts: Array,
        rates: Floats,
        n_workers: int,
        replicas: tuple[Array, Array, Array, Floats] | None = None,
        in_turn: bool = True,
    ) -> tuple[float, float]: ...
