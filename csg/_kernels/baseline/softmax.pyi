from csg._types import Array, Floats
from csg.engine.softmax import Steps

def most_workers(n_words: int) -> int: ...

class Softmax:
    def __init__(
        self,
        input_vectors: Floats,
        output_vectors: Floats,
        dim: int,
        batch_size: int,
        n_workers: int,
        input_steps: Steps,
        output_steps: Steps,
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
