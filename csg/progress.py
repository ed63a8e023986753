"""Progress bars."""

import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any


class _Unseen:
    """Stands in for a hidden bar, since importing tqdm takes longer than a small job."""

    disable = True
    n = 0

    def update(self, steps: float) -> None: ...


class Forgiving:
    """A standard stream that may close at any time, as a pipe into `head` does. Work goes on without it."""

    def __init__(self, stream: Any) -> None:
        self._stream, self._is_open = stream, stream is not None

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> None:
        try:
            if self._is_open:
                self._stream.write(text)
                self._stream.flush()
        except (OSError, ValueError) as error:
            self._is_open = False
            # What is left in the buffer would fail again as Python exits, and change its status.
            with suppress(AttributeError, OSError, ValueError), open(os.devnull, "w") as nowhere:
                if isinstance(error, BrokenPipeError):
                    os.dup2(nowhere.fileno(), self._stream.fileno())
            with suppress(OSError, ValueError):  # warnings may go to this same stream
                warnings.warn(f"progress cannot be shown ({error}); going on without it", stacklevel=2)

    def flush(self) -> None: ...


@contextmanager
def progress_bar(show: bool | None, **style: Any) -> Iterator[Any]:
    """A tqdm bar on standard error. With `show` None it appears in terminals and notebooks only."""
    if show is None:
        show = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    if not show:
        yield _Unseen()
        return
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "IProgress not found")  # a notebook with no widgets gets a bar of text
        from tqdm.auto import tqdm

    stream: Any = Forgiving(sys.stderr)
    with tqdm(unit_scale=True, dynamic_ncols=True, file=stream, **style) as bar:
        yield bar
