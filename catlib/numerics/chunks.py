"""Work on large arrays in chunks that fit in the CPU cache, on several threads."""

from collections.abc import Callable

import numpy as np

from catlib.aliases import FloatArray
from catlib.threads import map_in_threads

_CHUNK_ENTRIES = 100_000
_ELEMENTWISE_TEMPORARY_COUNT = 4  # arrays of a chunk's length that a typical formula holds


def split_into_chunks(row_count: int, column_count: int) -> list[slice]:
    chunk_length = max(_CHUNK_ENTRIES // max(column_count, 1), 8 * column_count)
    return [slice(start, start + chunk_length) for start in range(0, row_count, chunk_length)]


def map_elementwise(
    function: Callable[..., tuple[FloatArray, ...]], *arrays: FloatArray
) -> tuple[FloatArray, ...]:
    """Return `function(*arrays)`, which acts on each position of the last axis separately."""
    length = arrays[0].shape[-1]
    chunks = split_into_chunks(length, _ELEMENTWISE_TEMPORARY_COUNT * (arrays[0].size // length))
    if len(chunks) == 1:
        return function(*arrays)
    first_results = function(*(array[..., :1] for array in arrays))
    results = tuple(np.empty((*result.shape[:-1], length)) for result in first_results)

    def fill_chunk(chunk: slice) -> None:
        values = function(*(array[..., chunk] for array in arrays))
        for result, value in zip(results, values, strict=True):
            result[..., chunk] = value

    map_in_threads(fill_chunk, chunks, arrays[0].size)
    return results
