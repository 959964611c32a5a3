"""Telling that the disk is full, in the same words everywhere."""

import errno
import shutil
from pathlib import Path

FULL = "The server's disk is full. Free some space on it."
_NEARLY_FULL_BYTES = 300e6  # about one small model, and the database's log


def is_full(error: BaseException | None) -> bool:
    """A quota and a limit on file size count too."""
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def warning(folder: Path) -> str | None:
    free = shutil.disk_usage(folder).free
    if free < _NEARLY_FULL_BYTES:
        return f"The server's disk has {free / 1e6:.0f} MB free, so saving may fail. Free some space."
    return None
