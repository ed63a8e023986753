"""Progress bars."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


class _Unseen:
    """Stands in for a hidden bar, since importing tqdm takes longer than a small job."""

    disable = True
    n = 0

    def update(self, steps: float) -> None: ...


@contextmanager
def progress_bar(show: bool | None, **style: Any) -> Iterator[Any]:
    """A tqdm bar on standard error. With `show` None it appears in terminals and notebooks only."""
    if show is None:
        show = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    if not show:
        yield _Unseen()
        return
    from tqdm.auto import tqdm

    with tqdm(unit_scale=True, dynamic_ncols=True, **style) as bar:
        yield bar
