from csg._types import Array, Floats

class Softmax:
    def __init__(
        self,
        weights: Floats,
        dim: int,
        batch_size: int,
        n_workers: int,
        adam: Floats | None = None,
        frozen: Array | None = None,
        input_settings: tuple[float, ...] = ...,
        output_settings: tuple[float, ...] = ...,
    ) -> None: ...
    def train(
        self,
        batch_starts: Array,
        input_starts: Array,
        inputs: Array,
        target_starts: Array,
        target_stops: Array,
        targets: Array,
        weights: Floats,
        rates: Floats,
    ) -> tuple[float, float]: ...
