"""Check the arguments of public functions."""

import difflib
import numbers
from collections.abc import Collection, Sequence
from typing import cast

import numpy as np
import pandas as pd

from catlib.errors import InputError
from catlib.formatting import format_list, format_value

_READERS = {
    "dta": "read_stata",
    "parquet": "read_parquet",
    "sav": "read_spss",
    "xlsx": "read_excel",
}


def make_unknown_name_error(
    value: object, choices: Collection[object], description: str, hint: str = ""
) -> InputError:
    """Build the error for a `value` that is not in `choices`, with the nearest match."""
    by_casefold = {str(choice).casefold(): choice for choice in choices}
    nearest = difflib.get_close_matches(str(value).casefold(), by_casefold, n=1)
    suggestion = f" Did you mean {format_value(by_casefold[nearest[0]])}?" if nearest else ""
    valid = (
        f"Choose from {format_list(choices, max_items=30)}." if len(choices) else "There are none."
    )
    return InputError(
        f"{format_value(value)} is not {description}.{suggestion} {valid} {hint}".strip()
    )


def check_option[T](name: str, value: object, choices: Collection[T]) -> T:
    if not pd.api.types.is_scalar(value) or pd.isna(value) or value not in choices:
        raise make_unknown_name_error(value, choices, f"a valid {name}")
    return cast(T, value)


def check_flag(name: str, value: object) -> bool:
    check_option(name, value, [False, True])
    return bool(value)


def check_number(name: str, value: object, low: float = -np.inf, high: float = np.inf) -> float:
    """Return `value` as a float, if it is strictly between `low` and `high`."""
    if not isinstance(value, numbers.Real) or not low < float(value) < high:
        limits = [
            f" {side} {limit:g}"
            for side, limit in (("above", low), ("below", high))
            if np.isfinite(limit)
        ]
        raise InputError(
            f"{name} must be a finite number{' and'.join(limits)}, not {format_value(value)}."
        )
    return float(value)


def check_count(name: str, value: object, minimum: int) -> int:
    check_number(name, value, low=minimum - 1)
    number = cast(float, value)  # not converted, so a large integer stays exact
    if number % 1:
        raise InputError(f"{name} must be a whole number, not {format_value(value)}.")
    return int(number)


def make_table_type_error(data: object, name: str) -> InputError:
    remedy = f"pd.DataFrame({name}, columns=[...])"
    if isinstance(data, str):
        reader = _READERS.get(data.rpartition(".")[2].lower(), "read_csv")
        remedy = f"pd.{reader}({data!r})"
        if data.isidentifier():
            remedy = f"cl.load({data!r}), or remove the quotes if {data} is your variable"
    elif isinstance(data, dict):
        remedy = f"pd.DataFrame({name})"
    elif hasattr(data, "to_frame"):
        remedy = f"{name}.to_frame()"
    elif hasattr(data, "to_pandas"):
        remedy = f"{name}.to_pandas()"
    return InputError(
        f"{name} must be a pandas, polars or Arrow table with named columns, not "
        f"{type(data).__name__}. Make one with {remedy}."
    )


def to_list(names: str | Sequence[str] | None) -> list[str]:
    if names is None:
        return []
    return list(names) if isinstance(names, list | tuple) else [cast(str, names)]
