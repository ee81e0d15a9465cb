import datetime
import subprocess
import sys
from decimal import Decimal
from functools import partial

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose

import catlib as cl
from tests.unit.frame.lazy_suite import FITS, assert_same_fit, simulate_table

CONVERTERS = {
    "polars": pl.from_arrow,
    "polars-categorical": lambda table: pl.from_arrow(table).cast({pl.String: pl.Categorical}),
    "arrow": lambda table: pa.concat_tables([table[:2], table[2:]]),
    "arrow-from-polars": lambda table: pl.from_arrow(table).to_arrow(
        compat_level=pl.CompatLevel.newest()
    ),
    "record-batch": lambda table: table.to_batches()[0],
}


@pytest.fixture(params=CONVERTERS)
def convert(request):
    return CONVERTERS[request.param]


@pytest.mark.parametrize("name", FITS)
def test_fit_equals_the_fit_from_pandas(convert, name):
    table = simulate_table()
    fit, expected = FITS[name](convert(table)), FITS[name](table.to_pandas())
    assert_same_fit(fit, expected)
    assert fit.rows_used.tolist() == expected.rows_used.tolist()
    assert_allclose(fit.predict(convert(table)), expected.predict(table.to_pandas()))


@pytest.mark.parametrize(
    "call",
    [
        partial(cl.ols, "y ~ x", cluster="g", weights="years"),
        partial(cl.ols_from_summary, "y ~ g", n="copies", sd="years"),
        partial(cl.omitted_variable_bias, "y ~ x + g", focus="x", omit="g"),
        lambda data: cl.factor(data["g"]).tolist(),
        lambda data: cl.relevel(data["g"], "b").cat.categories,
        lambda data: cl.merge_levels(data["g"], {"ab": ["a", "b"]}).cat.categories,
    ],
)
def test_function_equals_the_result_from_pandas(convert, call):
    table = simulate_table()
    assert str(call(convert(table))) == str(call(table.to_pandas()))


def test_tables_of_numbers(convert):
    counts = convert(pa.table({"a": [20, 10], "b": [10, 20]}))
    assert cl.independence(counts).pearson.statistic == pytest.approx(20 / 3)
    design = convert(pa.table({"mu": [1, 1], "a": [1, 0], "b": [0, 1]}))
    assert cl.is_estimable(design, {"a": 1, "b": -1})
    assert not cl.is_estimable(design, {"a": 1})


@pytest.mark.parametrize(
    ("labels", "message"),
    [(["a", "A", "b"], "differ only in case"), (["1", "2", "n/a"], "not a column of numbers")],
)
def test_text_is_checked_as_in_pandas(convert, labels, message):
    with pytest.raises(cl.InputError, match=message):
        cl.ols("y ~ g", convert(pa.table({"g": labels, "y": [1, 2, 4]})))


def test_declared_level_order_is_kept():
    levels, values = ["low", "mid", "high"], ["high", "low", "mid"] * 2
    data = pd.DataFrame({"g": pd.Categorical(values, levels), "y": range(6)})
    ordered = pa.array(data["g"].cat.as_ordered())
    for table in [
        pa.Table.from_pandas(data),
        pa.table({"g": ordered, "y": range(6)}),
        pl.DataFrame({"g": pl.Series(values, dtype=pl.Enum(levels)), "y": range(6)}),
    ]:
        assert list(cl.ols("y ~ g", table).params.index) == ["Intercept", "g[mid]", "g[high]"]
    table = pa.table({"g": pa.array(["b", "a", "b"]).dictionary_encode(), "y": range(3)})
    assert list(cl.ols("y ~ g", table).params.index) == ["Intercept", "g[b]"]


def test_other_column_types(convert):
    columns = {"y": [1, 3, 5], "x": list(map(Decimal, "012")), "items": [[1], [2], []]}
    data = convert(pa.table(columns | {"day": [datetime.date(2020, 1, 1)] * 3}))
    assert_allclose(cl.ols("y ~ x", data).params, [1, 2])
    for name, message in [("day", "neither numbers nor labels"), ("items", "containers")]:
        with pytest.raises(cl.InputError, match=message):
            cl.ols(f"y ~ {name}", data)
    with pytest.raises(cl.InputError, match="one column"):
        cl.factor(data)


def test_polars_needs_no_pyarrow():
    code = """
import sys
sys.modules["pyarrow"] = None
import polars as pl, catlib as cl
data = pl.DataFrame({"y": [1, 3, 4, 8, 9], "g": ["a", "a", "b", "b", None]})
for table in (data, data.lazy(), data.cast({"g": pl.Enum(["a", "b"])})):
    assert cl.ols("y ~ g", table).params.round(9).tolist() == [2, 4]
assert cl.factor(data["g"]).cat.categories.tolist() == ["a", "b"]
"""
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("dtype", [pl.String, pl.Categorical])
def test_a_label_that_first_appears_late_is_a_level(dtype):
    labels = pl.Series(["b", None, "c"] * 20_000 + ["a"], dtype=dtype)
    counts = cl.factor(labels).value_counts(sort=False)
    assert list(counts.items()) == [("a", 1), ("b", 20_000), ("c", 20_000)]
