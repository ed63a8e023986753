from csg._types import Array, Floats

LONGEST_PATH: int
ROUNDS_TO_BFLOAT16: bool
SHAPES: dict[str, int]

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
        draws_per_pair: float,
        step_limit: float,
        burst_limit: float,
        strand_limit: float,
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
