"""Parquet, by pyarrow."""

import io
from collections.abc import Iterator
from typing import Any

from csg.corpus.decoding import BLOCK_BYTES
from csg.corpus.tables import cells
from csg.corpus.tokenizers import Reading
from csg.files.streams import Meter, Source

MAX_PACKED_BYTES = 2**30  # Parquet is read from its end, so a file that comes as a stream is held in memory
_MOST_ROWS = 4096  # in a batch, since a dictionary hides the size of the cells


def is_parquet(source: Source) -> bool:
    return source.start.startswith(b"PAR1\x15") or (source.suffix == ".parquet" and source.start.startswith(b"PAR1"))


def read_column(source: Source, reading: Reading) -> Iterator[cells.Batch]:
    try:
        import pyarrow
        import pyarrow.parquet
    except ImportError as error:
        raise ImportError(f"{source.label}: Parquet needs pyarrow: install csg with its [parquet] extra") from error
    stream = source.stream if source.is_seekable_file else _in_memory(source)
    size = stream.seek(0, io.SEEK_END)
    try:
        file = pyarrow.parquet.ParquetFile(stream, buffer_size=BLOCK_BYTES, pre_buffer=False)
        yield from _batches(file, source.label, reading, Meter(source.label, lambda: size))
    except (pyarrow.ArrowException, OSError) as error:
        raise ValueError(f"{source.label}: this Parquet file is truncated or damaged ({error})") from error


def _in_memory(source: Source) -> io.BytesIO:
    held = io.BytesIO()
    while held.write(source.read(BLOCK_BYTES)):
        if held.tell() > MAX_PACKED_BYTES:
            raise ValueError(
                f"{source.label}: Parquet in an archive or a pipe is past the limit of {MAX_PACKED_BYTES:,} bytes; "
                "give the path of the file itself"
            )
    return held


def _batches(file: Any, label: str, reading: Reading, meter: Meter) -> Iterator[cells.Batch]:
    names, facts = file.schema_arrow.names, file.metadata
    if (place := cells.find_column(names, reading.column)) is None:
        raise cells.no_column(label, names, reading.column)
    groups = [facts.row_group(index) for index in range(facts.num_row_groups)]
    n_bytes = sum(group.total_byte_size for group in groups)
    meter.check(n_bytes)
    rows = max(1, min(_MOST_ROWS, BLOCK_BYTES * facts.num_rows // max(n_bytes, 1)))
    first = 1
    for batch in file.iter_batches(rows, columns=[names[place]], use_threads=False):
        meter.add(batch.nbytes)
        values = batch.column(0).to_pylist()
        where = f"{label}, row"
        if bytes in set(map(type, values)):
            values = [_decoded(value, reading, f"{where} {row}") for row, value in enumerate(values, first)]
        yield cells.from_objects(values, lambda index: f"{where} {first + index}"), first  # noqa: B023
        first += len(values)


def _decoded(value: bytes | None, reading: Reading, place: str) -> str:
    try:
        return (value or b"").decode(reading.encoding, reading.errors)
    except UnicodeError:
        raise ValueError(f'{place}: this is not {reading.encoding} text; pass encoding= or errors="replace"') from None
