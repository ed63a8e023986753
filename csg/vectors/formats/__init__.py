"""Other tools' vector files."""

from csg.vectors.formats.reading import is_native, read
from csg.vectors.formats.writing import BY_SUFFIX, FORMATS, choose_format, write

__all__ = ["BY_SUFFIX", "FORMATS", "choose_format", "is_native", "read", "write"]
