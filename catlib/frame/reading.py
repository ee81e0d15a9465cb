"""Build a model frame from a formula and any supported table."""

from dataclasses import replace

from catlib.errors import InputError
from catlib.frame.columns import find_column
from catlib.frame.complete_rows import build_model_frame
from catlib.frame.conversion import NativeTable, find_collect_call, read_table, wrap_table
from catlib.frame.formula import check_formula_type, parse_formula
from catlib.frame.grouping import make_rows_error
from catlib.frame.model_frame import DEFAULT_SAMPLING, ModelFrame
from catlib.frame.sampling import Sampling


def read_model_frame(
    formula: str,
    data: NativeTable,
    freq: str | None = None,
    trials: str | None = None,
    exposure: str | None = None,
    sampling: Sampling = DEFAULT_SAMPLING,
    *,
    average_outcome: bool = False,
) -> ModelFrame:
    """A lazy table is grouped by every column used, except an outcome that can be averaged."""
    check_formula_type(formula)
    lazy_table = wrap_table(data)
    if lazy_table is None or (collect_call := find_collect_call(lazy_table)) is None:
        table = read_table(data)
        parsed = parse_formula(formula, table)
        return build_model_frame(parsed, table, freq, trials, exposure, sampling)

    from catlib.frame.aggregation import build_empty_table, group_rows

    for option, value in vars(sampling).items():
        if value != getattr(DEFAULT_SAMPLING, option):
            raise make_rows_error(f"{option}={value!r}", collect_call)
    schema = build_empty_table(lazy_table)
    parsed = parse_formula(formula, schema)
    names = [source for variable in parsed.variables.values() for source in variable.sources]
    names += [name for name in (freq, trials, exposure) if name is not None]
    keys = [find_column(schema, name).name for name in names]
    outcomes = [find_column(schema, name).name for name in parsed.outcome.sources]
    is_plain = parsed.outcome.code is None and not parsed.outcome.as_factor
    averaged = None
    if average_outcome and is_plain and schema[outcomes[0]].dtype == float:
        averaged = None if outcomes[0] in keys else outcomes.pop()

    keys = list(dict.fromkeys(keys + outcomes))
    groups, grouping = group_rows(lazy_table, keys, averaged, collect_call)
    grouping = replace(grouping, has_freq=freq is not None)
    try:
        # Parsed again, to reject a caller's array that has one value for each group.
        parsed = parse_formula(formula, groups)
        return build_model_frame(parsed, groups, freq, trials, exposure, grouping=grouping)
    except InputError as error:
        raise InputError(
            f"{error} The lazy table was read as groups of rows; for a remedy that needs the "
            f"individual rows, start from {collect_call}."
        ) from None
