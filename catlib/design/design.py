"""The columns of a model, and their values at any point on the grid of levels."""

import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, reduce

import numpy as np

from catlib.aliases import FloatArray, IntArray
from catlib.design.centering import CovariateColumn, fit_centering
from catlib.design.codings import Coding, ContrastMatrices, Treatment
from catlib.errors import InputError
from catlib.formatting import format_factor_term, format_list
from catlib.frame.diagnostics import MAX_COEFFICIENTS, make_size_error
from catlib.frame.factors import Factor
from catlib.frame.formula import Term, split_terms
from catlib.frame.model_frame import ModelFrame
from catlib.frame.polynomials import Factorization, find_polynomials
from catlib.validation import make_unknown_name_error

type Product = tuple[tuple[str, int], ...]  # covariate columns that are multiplied together

_CANCELLATION_TOLERANCE = 1e-13  # relative to the largest weight; smaller sums are rounding error


@dataclass(frozen=True)
class Block:
    """Adjacent columns that cross the same variables. The first variable varies fastest."""

    term: Term
    reduced: dict[str, bool]  # by variable: whether one column is dropped
    columns: range


class Design:
    """Each column is a code that depends on the levels, times a product of covariates.

    The fit uses centered columns; `coefficient_rows` maps its coefficients to the original scale.
    """

    first_column_number = 1  # in the labels of a covariate with several columns

    def __init__(self, sample: ModelFrame, coding: Mapping[str, Coding] | None) -> None:
        self.formula = sample.formula
        self.factors = sample.factors
        self.covariate_column_counts = {
            name: values.shape[1] for name, values in sample.covariates.items()
        }
        self.blocks = self._build_blocks()
        self.contrast_matrices = self._build_contrast_matrices(sample, coding)
        # The columns that sum to one: the intercept, or a full set of dummies.
        constant_blocks = [
            block.columns
            for block in self.blocks
            if not any(
                reduced or name in self.covariate_column_counts
                for name, reduced in block.reduced.items()
            )
        ]
        self.constant_columns = list(constant_blocks[0]) if constant_blocks else []
        self.has_constant = bool(constant_blocks)

        self.names: list[str] = []
        products: list[Product] = []
        for block in self.blocks:
            labels, operands = [], []
            for name, reduced in block.reduced.items():
                columns = range(self._count_columns(name, reduced))
                labels.append([self.format_column_label(block, name, i) for i in columns])
                is_covariate = name in self.covariate_column_counts
                operands.append([((name, i),) if is_covariate else () for i in columns])
            self.names += map(":".join, _cross_lists(labels))
            products += (sum(parts, ()) for parts in _cross_lists(operands))
        if self.formula.has_intercept:
            self.names[0] = "Intercept"
        if len(set(self.names)) < len(self.names):
            duplicates = {name for name in self.names if self.names.count(name) > 1}
            raise InputError(
                f"Two coefficients would be named {format_list(duplicates)}. "
                "Rename a column or a level."
            )
        self.products = list(dict.fromkeys([(), *products]))
        indices = {product: index for index, product in enumerate(self.products)}
        self.product_indices = np.array([indices[product] for product in products])
        # The products of covariates whose slope differs between levels.
        factor_columns = [
            column
            for block in self.blocks
            if block.reduced.keys() & self.factors
            for column in block.columns
        ]
        self.varying_slopes: list[int] = sorted(
            set(self.product_indices[factor_columns].tolist()) - {0}
        )
        self._center_covariates(sample)

    def list_column_indices(self, block: Block) -> list[dict[str, int]]:
        """Return, for each column of `block`, the column index of each of its variables."""
        ranges = [range(self._count_columns(*variable)) for variable in block.reduced.items()]
        return [dict(zip(block.reduced, indices, strict=True)) for indices in _cross_lists(ranges)]

    def get_term_columns(self, *terms: Term) -> list[int]:
        return [column for block in self.blocks if block.term in terms for column in block.columns]

    def get_coding_matrix(self, name: str, reduced: bool) -> FloatArray:
        return (
            self.contrast_matrices[name].codes
            if reduced
            else np.eye(len(self.factors[name].levels))
        )

    def find_factor(self, name: object) -> tuple[str, Factor]:
        """Return a factor and its name in the model. `name` may be "g" or as "C(g)"."""
        if isinstance(name, str):
            unquoted_name = name.replace("`", "")
            for candidate in (
                name,
                unquoted_name,
                f"C({unquoted_name})",
                unquoted_name.removeprefix("C(").removesuffix(")"),
            ):
                if candidate in self.factors:
                    return candidate, self.factors[candidate]
            if unquoted_name in self.covariate_column_counts:
                raise InputError(
                    f"{name} is numeric, so the model gives it one slope and no levels. If its "
                    f"values are group codes, write {format_factor_term(unquoted_name)} in the "
                    f"formula, or label them with data[{name!r}] = "
                    f"cl.factor(data[{name!r}], labels={{...}})."
                )
        raise make_unknown_name_error(name, self.factors, "a factor of this model")

    def encode_values(self, name: str, values: FloatArray) -> FloatArray:
        """Return the grid setting that sets a covariate to each row of `values`."""
        return np.column_stack([np.ones(len(values)), values - self.shifts[name]])

    def encode_slope(self, name: str) -> FloatArray:
        """Return the grid setting for a one-unit difference in a covariate."""
        return np.eye(self.covariate_column_counts[name] + 1)[1:]

    def evaluate_grid(
        self, settings: Mapping[str, FloatArray], order: Sequence[str] = (), *, raw: bool = False
    ) -> FloatArray:
        """Call `evaluate` at every combination of the settings' rows.

        The first variable varies fastest, unless `order` lists them from slowest to fastest.
        """
        names = [*order, *reversed(self.formula.variables)]
        sizes = {name: len(settings[name]) for name in names if name in settings}
        return self.evaluate(
            settings, index_cartesian_product(sizes), math.prod(sizes.values()), raw=raw
        )

    def evaluate(
        self,
        settings: Mapping[str, FloatArray],
        indices: Mapping[str, IntArray],
        count: int,
        *,
        raw: bool = False,
    ) -> FloatArray:
        """Return `count` model matrix rows. Row i has the setting `settings[v][indices[v][i]]`.

        A factor's setting is rows of weights on its levels, equal weights if none is given. A
        covariate's comes from `encode_values` or `encode_slope`, and defaults to zero. `raw`
        omits the projections of `centering`.
        """

        @cache
        def encode_variable(name: str, reduced: bool | None) -> FloatArray:
            weights = settings[name] if name in settings else self.get_default_setting(name)
            if name not in self.factors:
                part = weights[:, :1] if reduced is None else weights[:, 1:]
            elif reduced is None:
                part = _zero_cancelled_sums(weights.sum(axis=1, keepdims=True), weights)
            else:
                part = (
                    _zero_cancelled_sums(weights @ self.get_coding_matrix(name, True), weights)
                    if reduced
                    else weights
                )
            return part[indices[name]] if len(part) > 1 else part

        rows = np.empty((count, len(self.names)))
        for block in self.blocks:
            product, scale = np.ones((1, 1)), 1.0
            for name in self.formula.variables:
                part = encode_variable(name, block.reduced.get(name))
                if part.size == 1:
                    scale *= part[0, 0]
                else:
                    outer = part[:, :, None] * product[:, None, :]
                    product = outer.reshape(len(outer), -1)
            rows[:, block.columns.start : block.columns.stop] = product * scale
        for column, slopes in {} if raw else self.centering.projections.items():
            for other, slope in slopes.items():
                targets, sources = self._match_columns(other, column)
                rows[:, targets] -= slope * rows[:, sources]
        return rows

    @cached_property
    def polynomials(self) -> dict[str, Factorization]:
        variables = self.formula.variables
        return find_polynomials(
            variables[name] for name, width in self.covariate_column_counts.items() if width == 1
        )

    def find_conditioning_variables(self, block: Block) -> list[str]:
        """Return the variables outside `block` whose values its coefficients depend on."""
        required_variables = {
            name
            for name, reduced in block.reduced.items()
            if reduced or name in self.covariate_column_counts
        }
        containing_blocks = [
            other.reduced for other in self.blocks if required_variables <= set(other.reduced)
        ]
        return [
            name
            for name in self.formula.variables
            if name not in block.reduced
            and any(
                other.get(name) or (name in other and name in self.covariate_column_counts)
                for other in containing_blocks
            )
        ]

    def build_coefficient_settings(self, block: Block) -> dict[str, FloatArray]:
        """Return the grid settings whose rows are the coefficients of `block`."""
        settings = {
            name: self.contrast_matrices[name].baseline[None]
            for name in self.find_conditioning_variables(block)
            if name in self.factors
        }
        for name, reduced in block.reduced.items():
            if name in self.covariate_column_counts:
                settings[name] = self.encode_slope(name)
            else:
                settings[name] = (
                    self.contrast_matrices[name].contrasts
                    if reduced
                    else self.get_coding_matrix(name, False)
                )
        return settings

    @cached_property
    def coefficient_rows(self) -> FloatArray:
        """The reported coefficients as linear combinations of those of the centered columns."""
        if not self.is_centered:
            return np.eye(len(self.names))
        return np.vstack(
            [self.evaluate_grid(self.build_coefficient_settings(block)) for block in self.blocks]
        )

    def get_default_setting(self, name: str) -> FloatArray:
        if name in self.covariate_column_counts:
            return self.encode_values(name, np.zeros((1, self.covariate_column_counts[name])))
        size = len(self.factors[name].levels)
        return np.full((1, size), 1 / size)

    def _count_columns(self, name: str, reduced: bool) -> int:
        return (
            self.covariate_column_counts[name]
            if name in self.covariate_column_counts
            else len(self.factors[name].levels) - reduced
        )

    def format_covariate_label(self, name: str, column: int) -> str:
        number = column + self.first_column_number
        return name if self.covariate_column_counts[name] == 1 else f"{name}[{number}]"

    def format_column_label(self, block: Block, name: str, column: int) -> str:
        if name in self.covariate_column_counts:
            return self.format_covariate_label(name, column)
        labels = (
            self.contrast_matrices[name].labels
            if block.reduced[name]
            else self.factors[name].levels
        )
        return f"{name}[{labels[column]}]"

    def _build_blocks(self) -> list[Block]:
        terms, intercept = tuple(self.formula.terms), self.formula.has_intercept
        blocks, start = [], 0
        for term, reduced in split_terms(terms, frozenset(self.factors), intercept):
            width = math.prod(self._count_columns(*variable) for variable in reduced.items())
            blocks.append(Block(term, reduced, range(start, start + width)))
            start += width
        if start > MAX_COEFFICIENTS:
            largest_block = max(blocks, key=lambda block: block.columns.stop - block.columns.start)
            raise make_size_error(f"With {':'.join(largest_block.term)}, the formula", start)
        return blocks

    def _build_contrast_matrices(
        self, sample: ModelFrame, coding: object
    ) -> dict[str, ContrastMatrices]:
        if coding is not None and not isinstance(coding, Mapping):
            raise InputError(
                f"coding must be a dict by factor, not {type(coding).__name__}. "
                "Write coding={'region': cl.Effects()}."
            )
        codings = {self.find_factor(name)[0]: value for name, value in (coding or {}).items()}
        for name, value in codings.items():
            if not isinstance(value, Coding):
                raise InputError(
                    f"The coding of {name} is {value!r}. Pass one of catlib's codings, with its "
                    "brackets: cl.Treatment(reference=...) or cl.Effects()."
                )
        return {
            name: codings.get(name, Treatment())._build_matrices(factor, sample.weights)
            for name, factor in self.factors.items()
        }

    @cached_property
    def _column_indices(self) -> dict[frozenset[tuple[str, int, bool]], int]:
        return {
            frozenset(
                (name, column_index, block.reduced[name])
                for name, column_index in column_indices.items()
            ): column
            for block in self.blocks
            for column_indices, column in zip(
                self.list_column_indices(block), block.columns, strict=True
            )
        }

    def _match_columns(
        self, replacement: CovariateColumn, covariate: CovariateColumn
    ) -> tuple[list[int], list[int]]:
        """Return the columns with `covariate`, and their matches with `replacement`, or -1."""
        old_key, new_key, indices = (*covariate, False), (*replacement, False), self._column_indices
        keys = [key for key in indices if old_key in key]
        sources = [
            -1 if new_key in key else indices.get(key - {old_key} | {new_key}, -1) for key in keys
        ]
        return [indices[key] for key in keys], sources

    def _can_absorb(self, replacement: CovariateColumn, covariate: CovariateColumn) -> bool:
        pairs = zip(*self._match_columns(replacement, covariate), strict=True)
        return all(0 <= source < target for target, source in pairs)

    def _center_covariates(self, sample: ModelFrame) -> None:
        """Set each covariate's shift, and each column's scale and rounding noise."""
        terms = {*self.formula.terms, *([()] if self.has_constant else [])}
        shiftable = [
            name
            for name in self.covariate_column_counts
            if {
                tuple(variable for variable in term if variable != name)
                for term in terms
                if name in term
            }
            <= terms
        ]
        sources = {name: variable.sources for name, variable in self.formula.variables.items()}
        self.centering = fit_centering(sample.covariates, sources, shiftable, self._can_absorb)
        self.shifts = self.centering.shifts
        scales, noise = self.centering.scales, self.centering.noise
        is_shifted = any(shift.any() for shift in self.shifts.values())
        self.is_centered = is_shifted or bool(self.centering.projections)
        product_scales = [
            math.prod(scales[name][i] for name, i in product) for product in self.products
        ]
        product_noise = [sum(noise[name][i] for name, i in product) for product in self.products]
        self.column_scales = np.array(product_scales, dtype=float)[self.product_indices]
        self.column_rounding_errors = np.array(product_noise, dtype=float)[self.product_indices]


def index_cartesian_product(sizes: Mapping[str, int]) -> dict[str, IntArray]:
    """Return each name's indices in the Cartesian product. The last name varies fastest."""
    rows, stride = np.arange(math.prod(sizes.values())), 1
    indices: dict[str, IntArray] = {}
    for name, size in reversed(list(sizes.items())):
        indices[name] = rows // stride % size
        stride *= size
    return indices


def compute_kronecker_product(
    matrices: Sequence[FloatArray], kron: Callable[..., FloatArray] = np.kron
) -> FloatArray:
    """Return the Kronecker product in which the first matrix varies fastest."""
    scale = math.prod(matrix[0, 0] for matrix in matrices if matrix.shape == (1, 1))
    nonscalars = [matrix for matrix in matrices if matrix.shape != (1, 1)] or [np.ones((1, 1))]
    return reduce(lambda product, matrix: kron(matrix, product), nonscalars) * scale


def _cross_lists[T](lists: Sequence[Sequence[T]]) -> list[tuple[T, ...]]:
    """Return the Cartesian product in which the first list varies fastest."""
    return [items[::-1] for items in itertools.product(*reversed(lists))]


def _zero_cancelled_sums(values: FloatArray, weights: FloatArray) -> FloatArray:
    """Set cancelled sums to zero, since a large covariate shift would amplify their error."""
    return np.where(
        np.abs(values) < _CANCELLATION_TOLERANCE * np.abs(weights).max(axis=1, keepdims=True),
        0,
        values,
    )
