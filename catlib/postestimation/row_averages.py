"""Predictions averaged over the fitted rows, with some columns set to other values."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import pandas as pd

from catlib.aliases import FloatArray, IntArray, Level
from catlib.design.model_matrix import ModelMatrix, find_cells
from catlib.errors import InputError
from catlib.formatting import format_list
from catlib.frame.columns import Column, require_numbers
from catlib.frame.factors import Factor
from catlib.interface.delta_method import SmoothEstimates, linearize_mean_sum
from catlib.interface.protocol import FittedModel
from catlib.interface.structure import ModelStructure
from catlib.numerics.profile import Quantity
from catlib.postestimation.reference_grid import (
    GridValues,
    check_dummy_sets,
    check_independent_sources,
    find_grid_factor,
    format_settings,
    parse_at,
)
from catlib.progress import track_progress
from catlib.validation import to_list

# A central difference over this many standard deviations has a rounding error near 1e-12.
_RELATIVE_STEP = 1e-4
_MAX_LINK_STEP = 1e-4  # on the link scale, where it gives a truncation error near 1e-9
_MIN_STEP = 1e-9  # in standard deviations
_SMOOTHNESS_TOLERANCE = 0.01  # the relative change in a difference quotient when its step shrinks

type WeightedMatrices = list[tuple[ModelMatrix, FloatArray]]  # their weighted predictions are added


@dataclass(frozen=True, eq=False)
class RowGroup:
    """Some of the fitted rows, perhaps with changed values. The weights sum to 1."""

    structure: ModelStructure
    columns: Mapping[str, Column]
    values: Mapping[str, Column]
    weights: FloatArray

    @cached_property
    def matrix(self) -> ModelMatrix:
        if self.values is self.structure.frame.values:
            return self.structure.matrix
        return ModelMatrix(self.structure.design, self.values, len(self.weights))

    def set_value(self, name: str, value: Level) -> "RowGroup":
        """Set a factor to the level, or a numeric column to the number, in every row."""
        if factor := self.structure.design.factors.get(name):
            check_independent_sources(self.structure, [name])
            codes = np.full(len(self.weights), factor.get_code(value))
            return replace(self, values={**self.values, name: replace(factor, codes=codes)})
        return self._set_column(name, np.full(len(self.weights), value, dtype=float))

    def merge_rows(self, source: str) -> "RowGroup":
        """Merge the rows that are equal once `source` is set, unless another number varies."""
        variables = self.structure.frame.formula.variables.values()
        names = {name for variable in variables for name in variable.sources} - {source}
        others = [column for name, column in self.columns.items() if name in names]
        if any(not isinstance(column, Factor) and np.ptp(column) for column in others):
            return self
        factors = [c for c in (*others, *self.values.values()) if isinstance(c, Factor)]
        cells, rows = find_cells(
            [factor.codes for factor in factors],
            [len(factor.levels) for factor in factors],
            len(self.weights),
        )
        return self.select_rows(rows, np.bincount(cells, self.weights))

    def select_rows(self, rows: IntArray, weights: FloatArray) -> "RowGroup":
        columns, values = (
            {name: column[rows] for name, column in part.items()}
            for part in (self.columns, self.values)
        )
        return RowGroup(self.structure, columns, values, weights / weights.sum())

    def build_average(self, name: str, value: Level) -> WeightedMatrices:
        if (factor := self.structure.design.factors.get(name)) is None:
            return [(self.set_value(name, value).matrix, self.weights)]
        check_independent_sources(self.structure, [name])
        matrix, weights = self._collapsed
        return [(matrix.replace_level(name, factor.get_code(value)), weights)]

    def build_slope(self, source: str, coefficients: FloatArray) -> WeightedMatrices:
        """Differentiate through every numeric variable that uses `source`.

        `coefficients` has a row for each equation that passes through a nonlinear link.
        """
        frame = self.structure.frame
        fitted, x = require_numbers(frame.columns[source]), require_numbers(self.columns[source])
        spread = fitted.std() or 1
        steps = np.full(len(x), _RELATIVE_STEP * spread / 10)
        variables = frame.formula.variables
        transforms = [n for n in frame.covariates if n != source and source in variables[n].sources]
        if transforms:  # such as log(x), which bends on the scale of x itself
            steps = _RELATIVE_STEP * np.minimum(np.abs(np.where(x, x, spread)), spread)
            steps = np.maximum(steps, _MIN_STEP * spread)

        def move(steps: FloatArray, low: float, high: float) -> tuple[list[RowGroup], FloatArray]:
            ends = np.minimum(x + steps, high), np.maximum(x - steps, low)
            return [self._set_column(source, end, keep_factors=True) for end in ends], np.subtract(
                *ends
            )

        limits = (-np.inf, np.inf)
        try:
            groups, widths = move(steps, *limits)
        except InputError:  # a spline ends at the extremes, where a shorter one-sided step serves
            limits, steps = (min(fitted.min(), x.min()), max(fitted.max(), x.max())), steps / 100
            groups, widths = move(steps, *limits)
        # A skewed covariate's standard deviation can be a long way on the link scale.
        changes = [np.abs(groups[0].matrix @ b - groups[1].matrix @ b) for b in coefficients]
        if changes and np.max(changes) > _MAX_LINK_STEP:
            steps = steps / np.maximum(np.max(changes, axis=0) / _MAX_LINK_STEP, 1)
            groups, widths = move(steps, *limits)
        differences = [(groups, self.weights / widths)]
        if transforms:
            fine_groups, fine_widths = move(steps / 4, *limits)
            _check_smooth(transforms, source, (groups, widths), (fine_groups, fine_widths))
            # Richardson's extrapolation cancels the error in the square of the step.
            differences = [
                (groups, -self.weights / widths / 15),
                (fine_groups, self.weights / fine_widths * 16 / 15),
            ]
        return [
            (group.matrix, sign * weights)
            for pair, weights in differences
            for group, sign in zip(pair, (1, -1), strict=True)
        ]

    @cached_property
    def _collapsed(self) -> tuple[ModelMatrix, FloatArray]:
        if self.structure.design.covariate_column_counts:
            return self.matrix, self.weights
        return self.matrix.collapse_cells(), np.bincount(self.matrix.cell_indices, self.weights)

    def _set_column(self, source: str, x: FloatArray, *, keep_factors: bool = False) -> "RowGroup":
        frame, columns, values = self.structure.frame, {**self.columns, source: x}, {**self.values}
        for name, variable in frame.formula.variables.items():
            if source in variable.sources:
                if name in frame.factors and variable.code is None:  # C(x) beside x
                    check_independent_sources(self.structure, [name])
                if not (keep_factors and name in frame.factors):
                    values[name] = frame.evaluate(variable, columns)
        return replace(self, columns=columns, values=values)


def _check_smooth(
    names: Sequence[str], source: str, *differences: tuple[list[RowGroup], FloatArray]
) -> None:
    for name in names:
        coarse, fine = (
            np.subtract(*(require_numbers(group.values[name]) for group in groups)).T / widths
            for groups, widths in differences
        )
        if np.abs(coarse - fine).max() > _SMOOTHNESS_TOLERANCE * np.abs(fine).max():
            raise InputError(
                f"{name} has no finite derivative at some value of {source}. Pass at= with other "
                "values, or compare two values with cl.adjusted_means(..., at=...)."
            )


def split_rows(
    structure: ModelStructure, by: str | Sequence[str] | None, at: GridValues | None
) -> tuple[list[RowGroup], pd.DataFrame, str]:
    """Return a group for each value listed in `at` and level of `by`, their labels, and a note."""
    frame = structure.frame
    fixed_values, value_lists = parse_at(structure, at)
    by_names = [name for name in to_list(by) if not (isinstance(name, str) and name in value_lists)]
    factors = dict(find_grid_factor(structure, name) for name in by_names)
    check_dummy_sets(structure, value_lists, fixed_values)
    if conflicts := factors.keys() & fixed_values.keys():
        raise InputError(
            f"{min(conflicts)} is in by, so at cannot also fix it. Remove one of them."
        )

    row_count = len(structure.matrix.cell_indices)
    weights = np.ones(row_count) if frame.weights is None else frame.weights
    subsets: list[tuple[tuple[Level, ...], RowGroup]] = []
    all_rows = RowGroup(structure, frame.columns, frame.values, weights / weights.sum())
    if not factors:
        subsets.append(((), all_rows))
    else:
        codes = pd.DataFrame({index: f.codes for index, f in enumerate(factors.values())})
        for rows in sorted(
            codes.groupby(list(codes)).indices.values(), key=lambda r: codes.iloc[r[0]].tolist()
        ):
            labels = tuple(factor.levels[factor.codes[rows[0]]] for factor in factors.values())
            subsets.append((labels, all_rows.select_rows(rows, weights[rows])))

    groups, keys = [], []
    for listed in itertools.product(*value_lists.values()):
        for labels, group in subsets:
            for name, value in (fixed_values | dict(zip(value_lists, listed, strict=True))).items():
                group = group.set_value(name, value)
            groups.append(group)
            keys.append((*listed, *labels))
    unit = "observations" if frame.trials is None else "trials"
    note = f"Averaged over the {weights.sum():,.0f} {unit}"
    if factors:
        note = f"Averaged over the rows within each level of {format_list(factors, quote=False)}"
    if frame.exposure is not None:
        note += ", equally whatever their exposure"
    if fixed_values:
        note += f", at {format_list(format_settings(fixed_values), quote=False)}"
    return groups, pd.DataFrame(keys, columns=[*value_lists, *factors], dtype=object), note


def average_predictions(
    model: FittedModel, builders: Sequence[Callable[[], WeightedMatrices]]
) -> SmoothEstimates:
    """Sum each builder's weighted predictions, for each outcome level in turn.

    The matrices are built on demand, since each can be as large as the data.
    """

    def linearize(
        parts: WeightedMatrices, coordinates: FloatArray
    ) -> tuple[FloatArray, FloatArray]:
        sums = [linearize_mean_sum(model, *part, coordinates) for part in parts]
        return np.sum([s[0] for s in sums], axis=0), np.sum([s[1] for s in sums], axis=0)

    def get_quantity(index: int) -> tuple[Quantity, FloatArray]:
        outcome, builder = divmod(index, len(builders))
        parts = builders[builder]()

        def evaluate(coordinates: FloatArray) -> tuple[float, FloatArray]:
            values, jacobian = linearize(parts, coordinates)
            return float(values[outcome]), jacobian[outcome]

        row = np.sum([matrix.rmatvec(weights) for matrix, weights in parts], axis=0)
        return evaluate, row @ model.structure.basis.inverse

    all_values, jacobians = [], []
    for build in track_progress(builders, "Averaging predictions", len(builders)):
        values, jacobian = linearize(parts := build(), model.estimates.coordinates)
        is_estimable = all(model.structure.find_estimable_rows(matrix).all() for matrix, _ in parts)
        all_values.append(values if is_estimable else values * np.nan)
        jacobians.append(jacobian)
    jacobian = np.stack(jacobians, axis=1).reshape(-1, len(model.estimates.coordinates))
    return SmoothEstimates(np.stack(all_values, axis=1).ravel(), jacobian, get_quantity)


def average_at_values(
    model: FittedModel, groups: Sequence[RowGroup], name: str, values: Sequence[Level]
) -> SmoothEstimates:
    """Average within each group, with `name` set to each of `values`, which varies fastest."""
    check_dummy_sets(model.structure, [name], {})
    if name not in model.structure.design.factors:
        groups = [group.merge_rows(name) for group in groups]
    builders = [partial(group.build_average, name, value) for group in groups for value in values]
    return average_predictions(model, builders)
