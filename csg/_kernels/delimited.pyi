from csg._types import Array

class BadRow(Exception): ...

def column_lines(
    data: bytes, delimiter: int, column: int, width: int, name: bytes, is_last: bool
) -> tuple[Array, int]: ...
