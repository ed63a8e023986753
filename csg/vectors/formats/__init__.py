"""Other tools' vector files."""

from csg.vectors.formats.fasttext import write_fasttext
from csg.vectors.formats.reading import read
from csg.vectors.formats.writing import BY_SUFFIX, FORMATS, choose_format, write

__all__ = ["BY_SUFFIX", "FORMATS", "choose_format", "read", "write", "write_fasttext"]
