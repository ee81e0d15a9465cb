"""Format the numbers, tables and code of a question as Markdown."""

from collections.abc import Mapping

import pandas as pd
from pandas.api.types import is_float_dtype, is_integer_dtype, is_numeric_dtype


def format_number(value: float, decimals: int = 0) -> str:
    return f"{value:z.{decimals}f}".replace("-", "−")


def format_operand(value: float, decimals: int = 0) -> str:
    """Format `value` for a sum or a product, in parentheses if it is negative."""
    text = format_number(value, decimals)
    return f"({text})" if text.startswith("−") else text


def format_table(table: pd.DataFrame, decimals: int | Mapping[str, int] = 2) -> str:
    """Format `table` with its index. `decimals` applies to float columns, or maps each of them."""
    table = table.reset_index(names=[name or " " for name in table.index.names])
    columns = []
    for name, values in table.items():
        cells = values.astype(str)
        if is_float_dtype(values):
            count = decimals if isinstance(decimals, int) else decimals[name]
            cells = ["" if pd.isna(value) else format_number(value, count) for value in values]
        elif is_integer_dtype(values):
            cells = map(format_number, values)
        alignment = "--:" if is_numeric_dtype(values) else ":--"
        columns.append([str(name), alignment, *cells])
    return "\n".join(
        "| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |"
        for row in zip(*columns, strict=True)
    )


def format_code(*lines: str) -> str:
    return "\n".join(["```python", *lines, "```"])


def join_paragraphs(*paragraphs: str) -> str:
    return "\n\n".join(paragraphs)
