"""Ending a process in good order: its job given back, its children stopped."""

import os
import signal
import threading

_DEADLINE_SECONDS = 10

requested = threading.Event()
"""A library may swallow the SystemExit, so jobs and loops look at this too."""


def stop_on_signals() -> None:
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, _stop)


def check() -> None:
    if requested.is_set():
        raise SystemExit


def _stop(_number: int, _frame: object) -> None:
    if not requested.is_set():  # a second signal must not cut the unwinding short
        requested.set()
        deadline = threading.Timer(_DEADLINE_SECONDS, os._exit, [1])
        deadline.daemon = True
        deadline.start()
        raise SystemExit
