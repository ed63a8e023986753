"""Real text that every Python has: the standard library's docs, docstrings and comments."""

import re
import sysconfig
from collections.abc import Iterator
from pathlib import Path

WORDS = ("file", "socket", "integer", "thread", "error", "directory", "list", "windows")
_PROSE = re.compile(r'(?s:""".*?""")|(?m:(?:^[ \t]*#.*\n)+)')
_NOT_PROSE = {"site-packages", "dist-packages", "test", "tests", "idle_test", "encodings"}


def standard_library_text() -> Iterator[str]:
    """One paragraph at a time."""
    from pydoc_data.topics import topics

    for topic in topics.values():
        yield from topic.split("\n\n")
    root = Path(sysconfig.get_path("stdlib"))
    for top in sorted(path for path in root.iterdir() if path.name not in _NOT_PROSE):
        for path in sorted(top.rglob("*.py")) if top.is_dir() else [top]:
            if path.suffix == ".py" and not _NOT_PROSE & set(path.relative_to(root).parts):
                for passage in _PROSE.findall(path.read_text("utf-8", "replace")):
                    yield from passage.split("\n\n")
