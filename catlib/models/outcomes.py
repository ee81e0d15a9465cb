"""Read an outcome of categories or of counts, and sum it by unit."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from catlib.advice import GROUPED_DATA_ADVICE
from catlib.aliases import FloatArray, IntArray, Level
from catlib.design.codings import Coding
from catlib.design.compression import compress_rows
from catlib.design.design import Design
from catlib.design.lookup_tables import multiply_optional
from catlib.design.model_matrix import ModelMatrix
from catlib.errors import InputError
from catlib.formatting import format_factor_term, format_list
from catlib.frame.columns import check_counts, read_factor, require_numbers
from catlib.frame.factors import Factor
from catlib.frame.model_frame import ModelFrame
from catlib.interface.protocol import OutcomeCounts
from catlib.interface.structure import ModelStructure

_BINARY_CODES = ((0, 1), (1, 2), (-1, 1))
_MAX_OUTCOME_LEVELS = 100
_MAX_OUTCOME_COUNTS = 100_000_000  # levels times units; a fit holds several 800 MB arrays of them
_INSPECTED_ROWS = 10_000  # enough to refuse a continuous outcome before all of it is factorized


def read_outcome(frame: ModelFrame, *, is_binary: bool = False) -> Factor:
    outcome, name = frame.outcome, frame.formula.outcome.name
    if not isinstance(outcome, Factor):
        first_values = np.unique(outcome[:_INSPECTED_ROWS])
        fractions = first_values[first_values % 1 > 0]
        is_proportion = len(fractions) and outcome.min() >= 0 and outcome.max() <= 1
        if is_proportion and (is_binary or frame.counted_row_count is not None):
            raise InputError(
                f"{name} holds proportions, such as {format_list(fractions, max_items=3)}, and "
                f"this model needs each outcome's label. {GROUPED_DATA_ADVICE} If the values are "
                f"labels, write {format_factor_term(name)}."
            )
        _check_level_count(name, len(first_values))
        with np.errstate(invalid="ignore"):
            codes = outcome.astype(np.int8)  # these hash several times faster than floats
        outcome = read_factor(pd.Series(codes if (codes == outcome).all() else outcome), name)
    _check_level_count(name, len(outcome.levels))
    if len(outcome.levels) < 2:
        raise InputError(
            f"{name} is {outcome.levels[0]!r} in every row used, so there is nothing to explain. "
            "Check the column and any filter on the rows."
        )
    return outcome


def read_binary_outcome(frame: ModelFrame, success: Level) -> Factor:
    outcome = read_outcome(frame, is_binary=True)
    if len(outcome.levels) > 2:
        raise InputError(
            f"logit needs an outcome with two levels, but {outcome.name} has "
            f"{format_list(outcome.levels, max_items=6)}. Use cl.multinomial or cl.ordinal, or "
            f"reduce it to two with cl.merge_levels. {GROUPED_DATA_ADVICE}"
        )
    is_grouped = frame.counted_row_count is not None and not isinstance(frame.outcome, Factor)
    if is_grouped and success is None and outcome.levels not in _BINARY_CODES:
        raise InputError(
            f"{outcome.name} holds {format_list(outcome.levels)}, which may be counts or "
            f"percentages. {GROUPED_DATA_ADVICE} If the values are labels, pass "
            f"success={outcome.levels[1]!r}."
        )
    return outcome


def read_count_outcome(frame: ModelFrame) -> FloatArray:
    """Read counts of events or, if the frame has trials, of successes."""
    name, trials = frame.formula.outcome.name, frame.trials
    counts = require_numbers(
        frame.outcome, "For an outcome of labels, use cl.logit without trials."
    )
    remedy = "If it holds rates, pass the counts behind them, with exposure= for their denominator."
    if trials is not None:
        remedy = f"If it holds proportions, write I(round({name} * {frame.denominator_name}))."
    check_counts(counts, name, remedy)
    if trials is not None and (is_excess := counts > trials).any():
        rows = f"rows {format_list(frame.index[is_excess], max_items=5)}"
        raise InputError(
            f"{name} exceeds {frame.denominator_name} in "
            f"{'some rows' if frame.grouping else rows}, so there are more successes than "
            "trials. trials must be the total of successes and failures."
        )
    if not counts.any() or (trials is not None and np.array_equal(counts, trials)):
        value = f"equal to {frame.denominator_name}" if counts.any() else "0"
        raise InputError(
            f"{name} is {value} in every row used, so there is nothing to explain. Check the "
            "column and any filter on the rows."
        )
    return counts


def count_outcomes(
    frame: ModelFrame, coding: Mapping[str, Coding] | None, outcome: Factor
) -> tuple[ModelStructure, OutcomeCounts]:
    """Build the design, and count each outcome level by unit."""
    matrix = ModelMatrix(Design(frame, coding), frame.values, len(outcome.codes))
    counts = tabulate_outcome(frame, matrix, outcome)
    return ModelStructure.build(frame, matrix, compress_rows(counts.units, counts.trials)), counts


def tabulate_outcome(frame: ModelFrame, matrix: ModelMatrix, outcome: Factor) -> OutcomeCounts:
    units, unit_indices = _find_units(matrix)
    shape = (len(outcome.levels), len(units.cell_indices))
    if shape[0] > 2 and shape[0] * shape[1] > _MAX_OUTCOME_COUNTS:
        raise InputError(
            f"{outcome.name} has {shape[0]} levels in {shape[1]:,} rows, and the limit for their "
            f"product is {_MAX_OUTCOME_COUNTS:,}. Pool levels with cl.merge_levels, or bin each "
            "covariate with pd.cut, so that rows with the same predictors count as one."
        )
    flat_indices = outcome.codes.astype(np.intp) * shape[1] + unit_indices
    counts = np.bincount(flat_indices, frame.row_weights, shape[0] * shape[1])
    table = counts.reshape(shape).astype(float)
    return OutcomeCounts(outcome.levels, units, table, table.sum(axis=0))


def sum_by_unit(
    frame: ModelFrame, coding: Mapping[str, Coding] | None, *columns: FloatArray
) -> tuple[ModelStructure, ModelMatrix, FloatArray]:
    """Build the design and its units, and sum each of `columns` by unit."""
    matrix = ModelMatrix(Design(frame, coding), frame.values, len(columns[0]))
    units, unit_indices = _find_units(matrix)
    sums = [np.bincount(unit_indices, multiply_optional(c, frame.row_weights)) for c in columns]
    compressed = compress_rows(units, np.bincount(unit_indices, frame.weights).astype(float))
    return ModelStructure.build(frame, matrix, compressed), units, np.array(sums)


def _find_units(matrix: ModelMatrix) -> tuple[ModelMatrix, IntArray]:
    """Return the units, which are cells unless there are covariates, and each row's unit."""
    if matrix.design.covariate_column_counts:
        return matrix, np.arange(len(matrix.cell_indices))
    return matrix.collapse_cells(), matrix.cell_indices


def _check_level_count(name: str, count: int) -> None:
    if count > _MAX_OUTCOME_LEVELS:
        raise InputError(
            f"{name} has more than {_MAX_OUTCOME_LEVELS} distinct values, too many for an outcome "
            "of categories. For a quantity use cl.ols; otherwise pool levels with cl.merge_levels."
        )
