"""Tests of catlib.models.pair_grams, through a multinomial fit with many outcome levels."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose

import catlib as cl
from catlib.models import outcomes, pair_grams


@pytest.fixture
def data():
    rng = np.random.default_rng(0)
    columns = {name: pd.Categorical(rng.choice(list("pqr"), 1500)) for name in "ab"}
    columns |= {name: rng.normal(size=1500) for name in "xz"}
    return pd.DataFrame(columns | {"y": rng.integers(0, 7, 1500)})


@pytest.mark.parametrize("max_batch_entries", [1, 10**7])
@pytest.mark.parametrize("terms", ["1", "a + b", "x", "a * x + b + z"])
def test_estimates_and_errors_match_statsmodels(data, monkeypatch, terms, max_batch_entries):
    monkeypatch.setattr(pair_grams, "_MAX_BATCH_ENTRIES", max_batch_entries)
    fit = cl.multinomial(f"y ~ {terms}", data, baseline=3)
    recoded = data.assign(y=data["y"].map({3: 0, 0: 1, 1: 2, 2: 3, 4: 4, 5: 5, 6: 6}))
    expected = smf.mnlogit(f"y ~ {terms}", recoded).fit(disp=False)
    names = expected.params.index.str.replace("[T.", "[")
    assert_allclose(fit.params.loc[names], expected.params, atol=1e-8)
    assert_allclose(fit.bse.loc[names], expected.bse, rtol=1e-8)


def test_too_many_levels_times_rows_are_refused(data, monkeypatch):
    monkeypatch.setattr(outcomes, "_MAX_OUTCOME_COUNTS", 10_000)
    with pytest.raises(cl.InputError, match=r"7 levels in 1,500 rows.*10,000.*merge_levels"):
        cl.multinomial("y ~ a + x", data)
    cl.multinomial("y ~ a", data)
