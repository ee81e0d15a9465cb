"""A progress bar for loops that can take more than a few seconds."""

import sys
import time
from collections.abc import Iterable, Iterator
from contextvars import ContextVar

DELAY_SECONDS = 2.0
_is_tracking = ContextVar("is_tracking", default=False)


def track_progress[T](
    iterable: Iterable[T], description: str, total: int | None = None
) -> Iterator[T]:
    """Yield the items, with a bar on stderr from `DELAY_SECONDS` until the loop ends.

    Only the outermost of nested loops has a bar. Without `total`, it shows only the item count.
    The environment variable TQDM_DISABLE=1 disables it.
    """
    if _is_tracking.get() or sys.stderr is None:
        yield from iterable
        return
    deadline, bar = time.monotonic() + DELAY_SECONDS, None
    _is_tracking.set(True)
    try:
        for completed_count, item in enumerate(iterable):
            if bar is not None:
                bar.update()
            elif time.monotonic() >= deadline:
                from tqdm import tqdm  # a short loop pays for neither the import nor a bar

                bar = tqdm(desc=description, total=total, initial=completed_count, leave=False)
            yield item
    finally:
        _is_tracking.set(False)
        if bar is not None:
            bar.close()
