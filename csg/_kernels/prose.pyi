from collections.abc import Callable

from csg._types import Array

class Edges:
    def __init__(self, judge: Callable[[str], tuple[bool, bool]]) -> None: ...

def strip_keys(text: Array, offsets: Array, edges: Edges) -> tuple[Array, Array, Array]: ...
