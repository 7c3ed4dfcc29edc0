"""Makes a fork wait until no other thread is loading code for textlode.

textlode imports modules and loads kernels on first use. A child that was forked in the middle of either would inherit
a lock that nothing releases, and hang when it needed the same code.
"""

import _imp
import os
import sys
import threading
import time
from traceback import walk_stack

try:
    from numba.core.compiler_lock import global_compiler_lock
except ImportError:  # The name is private. Without it, a fork waits only for imports.
    global_compiler_lock = threading.RLock()

_PATIENCE, _PAUSE = 30, 0.002  # seconds


def make_forks_wait() -> None:
    if sys.platform != "win32":
        os.register_at_fork(before=_stop_loading, after_in_parent=_resume_loading, after_in_child=_resume_loading)


def _stop_loading() -> None:
    """Take the two locks without which no kernel is loaded and no import starts, once no import is under way."""
    deadline = time.monotonic() + _PATIENCE
    while True:
        global_compiler_lock.acquire()
        _imp.acquire_lock()
        if not _is_importing() or time.monotonic() > deadline:
            return
        _resume_loading()
        time.sleep(_PAUSE)


def _resume_loading() -> None:
    _imp.release_lock()
    global_compiler_lock.release()


def _is_importing() -> bool:
    """Whether another thread is inside an import that textlode's code began."""
    for thread, top in sys._current_frames().items():
        importing = False
        for frame, _ in walk_stack(top) if thread != threading.get_ident() else ():
            importing |= frame.f_code.co_filename == "<frozen importlib._bootstrap>"
            if importing and str(frame.f_globals.get("__name__")).startswith("textlode."):
                return True
    return False
