"""Putting off Ctrl-C and SIGTERM until a round has ended."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


@contextmanager
def deferring_signals(active: bool) -> Iterator[list[int]]:
    """Note Ctrl-C and SIGTERM in a list, for `deliver` to pass on once the checkpoint is written."""
    caught: list[int] = []
    handlers: dict[int, Any] = {}
    if active and threading.current_thread() is threading.main_thread():
        for wanted in (signal.SIGINT, signal.SIGTERM):
            if signal.getsignal(wanted) not in (None, signal.SIG_IGN):
                handlers[wanted] = signal.signal(wanted, lambda number, _: caught.append(number))
    try:
        yield caught
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)


def deliver(number: int) -> None:
    """Let a deferred signal do what it would have done. Training ends even if its handler returns."""
    signal.raise_signal(number)
    raise KeyboardInterrupt
