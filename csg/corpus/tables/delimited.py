"""CSV and TSV."""

from collections.abc import Iterable, Iterator
from itertools import chain

from csg._kernels.delimited import BadRow, column_lines
from csg.corpus.decoding import Block, count_lines
from csg.corpus.tables import cells
from csg.corpus.tables.header import Layout, unescaped


def read_column(blocks: Iterable[Block], label: str, layout: Layout, column: int) -> Iterator[cells.Batch]:
    """`blocks` hold whole lines. A quoted cell may run over many of them."""
    header = b""
    held: list[bytes] = []
    to_skip, row, n_held, n_tried = layout.skipped_lines, 1, 0, 0
    next_line = 1
    for text, line in chain(blocks, [("", 0)]):
        is_last = not text
        if to_skip and text:
            *skipped, text = text.split("\n", to_skip)
            to_skip, line = to_skip - len(skipped), line + len(skipped)
            header = skipped[-1].encode("utf-8", "surrogatepass")
        if not held:
            next_line = line
        held.append((unescaped(text) if layout.has_backslashes else text).encode("utf-8", "surrogatepass"))
        n_held += len(held[-1])
        # A row that is still open is scanned again only when it has doubled, which keeps the time linear.
        if not n_held or (n_held < min(2 * n_tried, cells.MAX_CELL) and not is_last):
            continue
        data = b"".join(held)
        try:
            lines, used = column_lines(data, ord(layout.delimiter), column, len(layout.names), header, is_last)
        except BadRow as error:
            raise ValueError(
                f"{label}, line {next_line + data.count(10, 0, error.args[1])}: {error.args[0]}; put quotes around "
                "each cell that holds a delimiter, a quote or a line end, and double the quotes inside it"
            ) from None
        held, n_held = [data[used:]] * (used < len(data)), len(data) - used
        next_line, n_tried = next_line + (data.count(10, 0, used) if held else 0), n_held
        if n_held > cells.MAX_CELL:
            raise cells.too_long(f"{label}, line {next_line}")
        yield (text := str(lines.data, "utf-8", "surrogatepass")), row
        row += count_lines(text)
