"""Omitted-variable bias: the exact identity in one sample."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from catlib.design.lookup_tables import multiply_optional
from catlib.design.model_matrix import ModelMatrix
from catlib.errors import InputError, NotEstimableError
from catlib.formatting import format_number
from catlib.frame.conversion import NativeTable
from catlib.frame.model_frame import ModelFrame
from catlib.frame.reading import read_model_frame
from catlib.models.least_squares import fit_least_squares
from catlib.results.rendering import DisplayMixin, FormattedTable, format_table
from catlib.validation import make_unknown_name_error, to_list


@dataclass(frozen=True, repr=False, eq=False)
class OmittedVariableBias(DisplayMixin):
    """The result of ``omitted_variable_bias``.

    Attributes
    ----------
    focus : str
        The coefficient of interest.
    short : float
        Its value without the omitted variables.
    long : float
        Its value with them.
    bias : float
        ``short`` minus ``long``, which is also the sum of the ``bias`` column of ``parts``.
    parts : DataFrame
        The ``effect``, ``imbalance`` and ``bias`` of each omitted column.
    """

    focus: str
    short: float
    long: float
    bias: float
    parts: pd.DataFrame

    def to_frame(self) -> pd.DataFrame:
        """Return a copy of ``parts``.

        Returns
        -------
        DataFrame
            A row for each omitted column.
        """
        return self.parts.copy()

    def _format(self, max_rows: int | None) -> FormattedTable:
        sign = "-" if self.bias < 0 else "+"
        notes = [
            f"short = long + bias: {format_number(self.short)} = {format_number(self.long)} {sign} "
            f"{format_number(abs(self.bias))}.",
            "effect is the omitted column's coefficient in the long model. imbalance is the "
            f"auxiliary regression coefficient: that of {self.focus} when the omitted column is "
            "the outcome of the short model. bias is their product.",
        ]
        title = f"Omitted-variable bias in the coefficient of {self.focus}"
        return format_table(title, self.parts, notes, max_rows)


def omitted_variable_bias(
    formula: str,
    data: NativeTable,
    *,
    focus: str,
    omit: str | Sequence[str],
    freq: str | None = None,
) -> OmittedVariableBias:
    """Find how far a coefficient moves when variables are left out, and why.

    Exactly, short - long = sum over the omitted columns of (effect × imbalance). In R this takes
    one ``lm`` for each model and one for each omitted column.

    Parameters
    ----------
    formula : str
        The long model, as for ``ols``.
    data : DataFrame
        The rows. Both models use those that are complete for the long one.
    focus : str
        The coefficient of interest.
    omit : str or list of str
        The short model lacks every term that has one of these variables.
    freq : str, optional
        A column of counts. The results are those of the rows repeated that many times.

    Returns
    -------
    OmittedVariableBias
        The attributes ``short``, ``long``, ``bias`` and ``parts``.

    See Also
    --------
    simulate_ovb : Watch the bias over many samples.

    Examples
    --------
    >>> tracts = cl.load("cancer_tracts")
    >>> result = cl.omitted_variable_bias("cancer ~ uv + tri", tracts, focus="uv", omit="tri")
    >>> round(result.short, 3), round(result.long, 3)
    (-0.932, 0.364)
    """
    frame = read_model_frame(formula, data, freq, average_outcome=True)
    long_model = fit_least_squares(frame)
    short_model = fit_least_squares(_omit_variables(frame, omit))
    long, short = long_model.structure, short_model.structure
    names = short.design.names
    for block in short.design.blocks:
        if isinstance(focus, str) and block.term == (focus,) and len(block.columns) == 1:
            focus = names[block.columns[0]]
    if not isinstance(focus, str) or focus not in names[1:] or focus not in long.design.names:
        raise make_unknown_name_error(focus, names[1:], "a coefficient of both models")
    long_index, short_index = long.design.names.index(focus), names.index(focus)
    if not long.basis.is_estimable(long.design.coefficient_rows[[long_index]])[0]:
        cause = long.describe_nonestimability()
        raise NotEstimableError(f"{focus} is not estimable in the long model. {cause}")

    # The short model's slope is a weighted sum of its outcome, whatever that outcome is.
    weights = short.matrix @ (short.basis.inverse @ short.coefficient_map[short_index])
    uncentered = ModelMatrix(long.design, frame.values, len(weights), centered=False)
    imbalances = uncentered.rmatvec(multiply_optional(weights, frame.frequencies))
    effects, index = long_model.parameters.values, pd.Index(long.design.names, name="omitted")
    columns = {"effect": effects, "imbalance": imbalances, "bias": effects * imbalances}
    parts = pd.DataFrame(columns, index).drop(names, errors="ignore").dropna()
    slopes = float(short_model.parameters.values[short_index]), float(effects[long_index])
    return OmittedVariableBias(focus, *slopes, slopes[0] - slopes[1], parts)


def _omit_variables(frame: ModelFrame, omit: str | Sequence[str]) -> ModelFrame:
    formula, omitted = frame.formula, to_list(omit)
    for name in omitted or [str(omit)]:
        if not isinstance(name, str) or name not in formula.variables:
            hint = "The formula is the long model."
            raise make_unknown_name_error(name, formula.variables, "a predictor", hint)
    if not formula.has_intercept:
        raise InputError("The two models must share an intercept. Remove the 0 or -1.")
    terms = [term for term in formula.terms if not set(term) & set(omitted)]
    variables = {n: v for n, v in formula.variables.items() if any(n in term for term in terms)}
    return replace(
        frame,
        formula=replace(formula, terms=terms, variables=variables),
        values={name: frame.values[name] for name in variables},
    )
