"""Detect malformed columns, and build errors that name the remedy."""

import numbers
import re
import unicodedata
from collections import Counter
from decimal import Decimal

import numpy as np

from catlib.aliases import BoolArray, IntArray
from catlib.errors import InputError
from catlib.formatting import format_factor_term, format_list
from catlib.frame.factors import NUMBER_LIKE, Factor, normalize_label

MAX_COEFFICIENTS = 5_000
# More distinct numbers than this are measurements rather than the labels of a scale.
_MAX_NUMERIC_LABELS = 10
# Text in which this fraction of the labels are numbers is a numeric column with invalid entries.
_MIN_NUMERIC_FRACTION = 0.8
_MISSING_MARKER = re.compile(
    r"[-.?*_\u2013\u2014]+|\.[a-z]|#.+[!?]|<na>|#?n[./]?a\.?|n\.?d\.?|nan|null|none|missing|"
    r"unknown|refused|dk|don'?t know|no (answer|data|response)|not (applicable|available|recorded)",
    re.I,
)
PLAIN_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d{1,3})?", re.I)


def is_number(value: object) -> bool:
    return isinstance(value, numbers.Real | Decimal) and not isinstance(value, bool)


def make_size_error(name: str, count: int) -> InputError:
    return InputError(
        f"{name} needs about {count:,} coefficients, and the limit for a model is "
        f"{MAX_COEFFICIENTS:,}. If it identifies rows, leave it out of the formula; otherwise "
        "pool rare levels with cl.merge_levels. To absorb fixed effects, use pyfixest."
    )


def _fold_label(label: str) -> str:
    """Ignore case, full-width forms and a final full stop."""
    return unicodedata.normalize("NFKC", label).casefold().removesuffix(".")


def reject_ambiguous_labels(labels: list[str], name: str) -> None:
    """Reject labels that may be one level typed in two ways, such as Male and male, or 1 and 01."""
    keys = [Decimal(x) if PLAIN_NUMBER.fullmatch(x) else _fold_label(x) for x in labels]
    key_counts, key_by_label = Counter(keys), dict(zip(labels, keys, strict=True))
    if ambiguous := [label for label in labels if key_counts[key_by_label[label]] > 1]:
        column = f"data[{name!r}]"
        difference, fix = "in case", f"{column}.astype('string').str.lower()"
        first, second, *_ = (x for x in ambiguous if key_by_label[x] == key_by_label[ambiguous[0]])
        if first.casefold() != second.casefold() or PLAIN_NUMBER.fullmatch(first):
            subject = "a number is" if PLAIN_NUMBER.fullmatch(first) else "they are"
            difference, fix = (
                f"in how {subject} written",
                f"{column}.replace({first!r}, {second!r})",
            )
        raise InputError(
            f"{name} has levels that differ only {difference}: {format_list(ambiguous)}. "
            f"If they mean the same: {column} = {fix}. If they are distinct: {column} = "
            f"{column}.astype('category')."
        )


def reject_numbers_as_text(factor: Factor) -> None:
    labels = {
        str(label)
        for level in factor.levels[:MAX_COEFFICIENTS]
        if (label := normalize_label(str(level)))
    }
    number_count = sum(bool(NUMBER_LIKE.fullmatch(label)) for label in labels)
    marker_count = sum(bool(_MISSING_MARKER.fullmatch(label)) for label in labels)
    has_markers = marker_count and number_count and marker_count + number_count == len(labels)
    if has_markers or (
        len(labels) > _MAX_NUMERIC_LABELS and number_count >= _MIN_NUMERIC_FRACTION * len(labels)
    ):
        raise make_non_numeric_error(
            factor,
            f"For a predictor whose values are labels, write {format_factor_term(factor.name)}.",
        )


def reject_partly_labelled_numbers(factor: Factor) -> None:
    """Reject a numeric column with value labels, which read_spss or read_stata made categorical."""
    text_labels = [level for level in factor.levels if isinstance(level, str)]
    number_count = sum(map(is_number, factor.levels)) if text_labels else 0
    # A few numbers beside a range, as in 1, 2, "3+", are ordinary labels.
    if number_count > _MAX_NUMERIC_LABELS or (
        number_count and not all(re.search(r"\d", text_label) for text_label in text_labels)
    ):
        raise InputError(
            f"{factor.name} mixes numbers with the labels {format_list(text_labels, max_items=6)}. "
            "For the numbers behind the labels, give pd.read_spss or pd.read_stata "
            "convert_categoricals=False, then set any code for a missing value to NaN. If every "
            f"value is a level, write {format_factor_term(factor.name)}."
        )


def count_rows(mask: BoolArray, row_counts: IntArray | None) -> int:
    """Count the rows in `mask`, each entry of which stands for `row_counts` rows or for one."""
    return int(np.count_nonzero(mask) if row_counts is None else row_counts[mask].sum())


def reject_total_row(factor: Factor, row_counts: IntArray | None = None) -> None:
    for code, level in enumerate(factor.levels[:MAX_COEFFICIENTS]):
        label = str(level).strip()
        is_total = label.casefold() in ("total", "totals", "grand total")
        if is_total and count_rows(factor.codes == code, row_counts) == 1:
            raise InputError(
                f"One row, alone, has {factor.name} = {label!r}. If it sums the others: data = "
                f"data[data[{factor.name!r}] != {level!r}]. If it is a real level, write "
                f"{format_factor_term(factor.name)}."
            )


def make_non_numeric_error(factor: Factor, remedy: str) -> InputError:
    column = f"data[{factor.name!r}]"
    text = (str(level).strip() for level in factor.levels if not is_number(level))
    unparsed = [label for label in text if label and not PLAIN_NUMBER.fullmatch(label)]
    text_labels = [label for label in unparsed if not NUMBER_LIKE.fullmatch(label)]
    formatted = [label for label in unparsed if NUMBER_LIKE.fullmatch(label)]
    cause = f"it holds {format_list(text_labels + formatted, max_items=6)}"
    commas = [label for label in formatted if "," in label]
    if commas:  # coercion would discard these valid values
        fix = "Read the file with pd.read_csv(file, decimal=',')"
        if all(re.fullmatch(r"\D*\d{1,3}(,\d{3})+(\.\d*)?\D*", label) for label in commas):
            fix += " if the comma marks decimals, or thousands=',' if it marks thousands"
        fix += f", and na_values={text_labels[:6]} if those mean missing." if text_labels else "."
    elif formatted:
        fix = f"Remove the unit: {column} = pd.to_numeric({column}.str.strip('$€£% '))."
    elif not text_labels:
        cause, fix = (
            "it is stored as text or categories",
            f"Convert it: {column} = pd.to_numeric({column}).",
        )
    elif all(_MISSING_MARKER.fullmatch(text_label) for text_label in text_labels):
        fix = f"If such values mean missing: {column} = pd.to_numeric({column}, errors='coerce')."
    elif len(text_labels) < len(factor.levels):  # coercion would delete a labelled end of a scale
        replacements = ", ".join(f"{text_label!r}: ..." for text_label in text_labels[:6])
        fix = (
            "Give each its number, or None if it means missing: "
            f"{column} = pd.to_numeric({column}.astype(object).replace({{{replacements}}}))."
        )
    else:
        fix = ""
    sentences = [f"{factor.name} is not a column of numbers: {cause}.", fix, remedy]
    return InputError(" ".join(filter(None, sentences)))
