"""Spreads tasks over processes that end with their parent."""

import gc
import os
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

_Task = TypeVar("_Task")
_Result = TypeVar("_Result")

_work: list[Callable[[Any], Any]] = []
"""In a worker, the one function that it runs."""


def in_processes(
    prepare: Callable[[], Callable[[_Task], _Result]], tasks: Sequence[_Task], workers: int
) -> Iterator[_Result]:
    """Each worker calls `prepare` once, and runs its tasks through the function that it gives."""
    from concurrent.futures import ProcessPoolExecutor  # slow to import, and rarely needed

    pool = ProcessPoolExecutor(workers, initializer=_start, initargs=(prepare,))
    try:
        yield from pool.map(_run, tasks)
    finally:
        pool.shutdown(cancel_futures=True)


def _start(prepare: Callable[[], Callable[[Any], Any]]) -> None:
    import signal
    import threading

    gc.freeze()  # else every collection would scan, and so copy, the parent's objects
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent reports an interrupt
    threading.Thread(target=_end_with_parent, daemon=True).start()
    _work.append(prepare())


def _end_with_parent() -> None:
    """End this worker when its parent is killed, which closes the pipe between them."""
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)


def _run(task: Any) -> Any:
    return _work[0](task)


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
