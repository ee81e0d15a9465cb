"""Share work on large arrays between threads."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import cache
from itertools import chain

from threadpoolctl import ThreadpoolController

_MIN_PARALLEL_ENTRIES = 400_000  # less work does not repay starting the threads
_MAX_THREAD_COUNT = 4  # more would wait for memory
_pool_lock = threading.Lock()  # one pool at a time, since the limit on BLAS is process-wide
_find_thread_pools = cache(ThreadpoolController)


def count_threads(entry_count: int) -> int:
    """Return the number of threads for `entry_count` values, which is 1 while a pool runs."""
    if entry_count < _MIN_PARALLEL_ENTRIES or _pool_lock.locked():
        return 1
    return min(os.process_cpu_count() or 1, _MAX_THREAD_COUNT)


def map_in_threads[T, R](
    function: Callable[[T], R], items: Sequence[T], entry_count: int
) -> list[R]:
    """Map `function`, which must release the GIL, over `items` with `entry_count` values in all.

    If several items raise an exception, the first item's is raised.
    """
    if (thread_count := min(len(items), count_threads(entry_count))) < 2:
        return list(map(function, items))
    step = -(-len(items) // thread_count)

    def map_batch(start: int) -> list[R]:
        return list(map(function, items[start : start + step]))

    # BLAS's own threads would compete with these, and double the time.
    with (
        _pool_lock,
        _find_thread_pools().limit(limits=1, user_api="blas"),
        ThreadPoolExecutor(thread_count) as pool,
    ):
        # The context carries np.errstate.
        batches = [
            pool.submit(copy_context().run, map_batch, start)
            for start in range(0, len(items), step)
        ]
    return list(chain.from_iterable(batch.result() for batch in batches))
