"""Child processes that never outlive their parent."""

import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import TypeVar

from dissent.jobs.logs import start_logging
from dissent.settings import Settings, load_settings

_SPAWN = multiprocessing.get_context("spawn")  # Forking after threads have run can hang.
_PRELOADED = multiprocessing.get_context("forkserver")
"""Its children start with training's libraries imported, which takes as long as most retrains."""
_PRELOADED.set_forkserver_preload(["dissent.cli.main", "dissent.training.tuning", "scipy.stats"])
WORKER_NICENESS, BACKGROUND_NICENESS = 2, 8
"""Added up, so that a Label Studio on the same cores comes first, and training last."""
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
GRACE_SECONDS = 3
Result = TypeVar("Result")


def _become_child(niceness: int = 0) -> None:
    def exit_with_parent() -> None:
        parent = multiprocessing.parent_process()
        if parent:
            parent.join()
            os._exit(1)

    os.setsid()  # Ctrl-C goes to the parent alone, which then stops its children.
    with suppress(OSError):
        # Linux shares time among sessions first, where a process's own niceness counts for nothing.
        Path("/proc/self/autogroup").write_text(str(os.nice(niceness)), encoding="ascii")
    threading.Thread(target=exit_with_parent, daemon=True).start()
    start_logging(load_settings())


def _run(target: Callable[..., None], arguments: tuple[object, ...]) -> None:
    _become_child(WORKER_NICENESS)
    target(*arguments)


def start(target: Callable[..., None], *arguments: object) -> BaseProcess:
    """Run a function in a new interpreter."""
    process = _SPAWN.Process(target=_run, args=(target, arguments))
    process.start()
    return process


def helper(niceness: int = 0, *, preloaded: bool = False) -> ProcessPoolExecutor:
    """Return a pool of one interpreter, which starts with its first call."""
    return ProcessPoolExecutor(1, _PRELOADED if preloaded else _SPAWN, _become_child, (niceness,))


def in_background(
    function: Callable[..., Result], *arguments: object, preloaded: bool = False
) -> Result:
    """Call a function in a process of its own, at low priority, and wait for it."""
    with helper(BACKGROUND_NICENESS, preloaded=preloaded) as child:
        return child.submit(function, *arguments).result()


def kill_children() -> None:
    """End every child at once. All work can be repeated, so none needs to finish."""
    for child in multiprocessing.active_children():
        child.kill()
        child.join()


def become_service(settings: Settings) -> None:
    """Start logging, and make a request to terminate, or a closed terminal, act like Ctrl-C."""
    start_logging(settings)
    if "OMP_NUM_THREADS" not in os.environ:
        # For the children. Fitting is no faster on every core, and would hold up Label Studio.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", str(max(1, (os.cpu_count() or 1) // 2)))
    for number in _STOP_SIGNALS:
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, signal.default_int_handler)


def repeat_until_stopped(step: Callable[[], None], pause: float) -> None:
    """Repeat a step until Ctrl-C or its like. A step gets a moment to end before it is interrupted.

    An interrupt in the middle of a query can come out as a database error, which a step outlives.
    """
    asked = False

    def ask(*_: object) -> None:
        nonlocal asked
        if not asked:
            signal.alarm(GRACE_SECONDS)
        asked = True

    heeded = [n for n in _STOP_SIGNALS if signal.getsignal(n) is signal.default_int_handler]
    handlers = {signal.SIGALRM: signal.default_int_handler} | dict.fromkeys(heeded, ask)
    before = {number: signal.signal(number, handler) for number, handler in handlers.items()}
    try:
        with suppress(KeyboardInterrupt):
            while not asked:
                step()
                if not asked:
                    time.sleep(pause)
    finally:
        signal.alarm(0)
        for number, handler in before.items():
            signal.signal(number, handler)
