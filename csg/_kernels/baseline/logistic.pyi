from csg._types import Array, Floats

LONGEST_PATH: int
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
        n_words: int,
        negative: int,
        alias: Array | None,
        first_output: int,
        links: Array | None,
        first_node: int,
        held: Array | None,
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
