"""Starting another program so that it cannot outlive this one."""

import ctypes
import signal
import sys
from collections.abc import Callable
from functools import partial

_PR_SET_PDEATHSIG = 1


def dying_with_parent() -> Callable[[], object] | None:
    """Return a `preexec_fn`. Linux ends the child when the thread that started it ends."""
    if sys.platform != "linux":
        return None
    return partial(ctypes.CDLL(None).prctl, _PR_SET_PDEATHSIG, signal.SIGTERM)
