"""Progress bars."""

from typing import Any


def progress_bar(show: bool | None, **style: Any) -> Any:
    """A tqdm bar on standard error. With `show` None it appears in terminals and notebooks only."""
    from tqdm.auto import tqdm

    return tqdm(disable=None if show is None else not show, unit_scale=True, dynamic_ncols=True, **style)
