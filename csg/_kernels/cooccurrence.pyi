from csg._types import Array
from csg.corpus.cooccurrence import Counts

class Segment:
    starts: Array
    def __init__(
        self, ids: Array, lookup: Array, seed: int, window: int, shrink: bool, start: int, stop: int, n_words: int
    ) -> None: ...
    def room(self, earlier: list[Counts]) -> Array: ...
    def add(self, earlier: list[Counts], room: Array, first: int, stop: int, n_workers: int) -> tuple[Array, Array]: ...
