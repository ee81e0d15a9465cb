"""The Factor type, and the normalization of its labels."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from catlib.aliases import BoolArray, IntArray, Level
from catlib.errors import InputError
from catlib.validation import make_unknown_name_error

PREFIX_ROW_COUNT = 10_000  # this many rows usually contain every level
_ZERO_WIDTH_CHARACTERS = dict.fromkeys(map(ord, "\u200b\ufeff"))
NUMBER_LIKE = re.compile(r"[-+\u2212(]?[$€£]? ?-?[.,]?\d[\d.,' ]*(e[-+]?\d+)? ?[%€)]?", re.I)


@dataclass(frozen=True, eq=False)
class Factor:
    """A categorical column. `codes` holds each row's index in `levels`, or -1 if missing."""

    name: str
    codes: IntArray
    levels: tuple[Level, ...]
    has_order: bool

    def __getitem__(self, rows: IntArray | BoolArray) -> "Factor":
        return Factor(self.name, self.codes[rows], self.levels, self.has_order)

    @cached_property
    def _codes_by_label(self) -> dict[Level, int]:
        by_string: dict[Level, int] = {str(level): code for code, level in enumerate(self.levels)}
        return by_string | {level: code for code, level in enumerate(self.levels)}

    def get_code(self, level: object) -> int:
        label = normalize_label(level)
        if not pd.api.types.is_hashable(label) or label not in self._codes_by_label:
            raise make_unknown_name_error(
                level, self.levels, f"a level of {self.name} in the rows used"
            )
        return self._codes_by_label[label]

    def drop_unused_levels(self) -> "Factor":
        used = np.zeros(len(self.levels) + 1, dtype=bool)
        for codes in (self.codes[:PREFIX_ROW_COUNT], self.codes[PREFIX_ROW_COUNT:]):
            used[codes] = True
            if used[:-1].all():
                return self
        levels = [level if keep else None for level, keep in zip(self.levels, used, strict=False)]
        return self.relabel(levels)

    def relabel(self, labels: Sequence[Level], order: Sequence[Level] | None = None) -> "Factor":
        """Give each level a new label. Equal labels merge, and None becomes missing."""
        levels = order or [label for label in dict.fromkeys(labels) if label is not None]
        code_of = {label: index for index, label in enumerate(levels)}
        recode = np.array([*(code_of.get(label, -1) for label in labels), -1], dtype=np.int32)
        unchanged = np.array_equal(recode[:-1], np.arange(len(labels)))
        codes = self.codes if unchanged else recode[self.codes]
        return Factor(self.name, codes, tuple(levels), self.has_order)

    def require_order(self, purpose: str) -> None:
        if not self.has_order:
            raise InputError(
                f"{purpose} needs the levels of {self.name} in order. Text has no order, and nor "
                "has a categorical that is sorted alphabetically or was releveled. List the "
                "levels from lowest to highest in this line: "
                f"data[{self.name!r}] = cl.factor(data[{self.name!r}], labels={list(self.levels)})"
            )

    def has_numeric_labels(self) -> bool:
        return not self.has_order and all(NUMBER_LIKE.fullmatch(str(x)) for x in self.levels)

    def to_categorical(self, ordered: bool = False) -> pd.Categorical:
        levels = pd.Index(list(self.levels), tupleize_cols=False)
        return pd.Categorical.from_codes(self.codes, levels, ordered=ordered)


def normalize_label(value: object) -> Level:
    """Return the canonical form of a label, or None for a blank string."""
    if isinstance(value, np.number | np.bool_):
        value = float(str(value)) if isinstance(value, np.floating) else value.item()
    if isinstance(value, str):
        return (
            " ".join(unicodedata.normalize("NFC", value).translate(_ZERO_WIDTH_CHARACTERS).split())
            or None
        )
    if isinstance(value, float):
        value = value if value.is_integer() else float(f"{value:.15g}")  # 0.1 + 0.2 is 0.3
        return int(value) if value.is_integer() else value
    return value
