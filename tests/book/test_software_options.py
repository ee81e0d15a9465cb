"""Run both sides of chapters/software-options.toml, and compare the whole tables."""

import inspect
import io
import re

import numpy as np
import pandas as pd
import pytest

import catlib as cl
from tests.book.rscript import run_rscript
from tools.sphinx.reference.software import read_options, read_tasks

BASE_SETUP, _ = read_tasks()
SETUP, OPTIONS = read_options()
ENTRIES = {f"{name}, {entry['option']}": entry for name in OPTIONS for entry in OPTIONS[name]}
# The note on `adjust` gives these names.
ADJUSTMENTS = {name: name for name in ("tukey", "bonferroni", "scheffe", "none")} | {
    "fdr_bh": "fdr"
}
HOLM_ENTRY = ENTRIES["pairwise, `adjust`: another correction"]
ENTRIES |= {
    f"pairwise, {name}": {
        "catlib": HOLM_ENTRY["catlib"].replace("holm", name),
        "r": HOLM_ENTRY["r"].replace("holm", r_name),
    }
    for name, r_name in ADJUSTMENTS.items()
}
R_REPORT = """
report <- function(key, x) {
  if (is(x, "emmGrid")) x <- summary(x, infer = TRUE)
  limits <- attr(x, "clNames")
  p <- if (is.null(x$p.value)) NA else x$p.value
  cat(sprintf("row,%d,%.15g,%.15g,%.15g,%.15g\\n", key,
    x[[attr(x, "estName")]], x[[limits[1]]], x[[limits[2]]], as.numeric(p)), sep = "")
}
set.seed(1)
logit <- update(logit, epsilon = 1e-14)
"""


@pytest.fixture(scope="module")
def r_tables():
    calls = [
        f"report({index}, {{\n{entry['r']}\n}})" for index, entry in enumerate(ENTRIES.values())
    ]
    output = run_rscript("\n".join([BASE_SETUP["r"], SETUP["r"], R_REPORT, *calls, ""]))
    rows = "\n".join(re.findall(r"(?m)^row,(.*)", output))
    table = pd.read_csv(io.StringIO(rows), names=["key", "estimate", "lower", "upper", "pvalue"])
    return dict(zip(ENTRIES, (group for _, group in table.groupby("key")), strict=True))


@pytest.mark.parametrize("key", ENTRIES)
def test_emmeans_agrees(key, r_tables):
    namespace = {}
    exec(f"{BASE_SETUP['catlib']}\n{SETUP['catlib']}", namespace)
    actual, expected = eval(ENTRIES[key]["catlib"], namespace).to_frame(), r_tables[key]
    columns = ["estimate", "lower", "upper"]
    if key.startswith("pairwise"):  # the programs list the pairs in different orders
        actual, expected = (table.sort_values("estimate") for table in (actual, expected))
        columns += ["pvalue"] if expected["pvalue"].notna().all() else []
    # R's qtukey converges to about 4 digits, and "mvt" is a Monte Carlo integral.
    tolerance = 0.02 if "mvt" in ENTRIES[key]["r"] else 5e-4
    np.testing.assert_allclose(actual["estimate"], expected["estimate"], rtol=1e-6)
    np.testing.assert_allclose(actual[columns], expected[columns], atol=tolerance, rtol=0)


@pytest.mark.parametrize("name", ["adjusted_means", "pairwise"])
def test_every_option_has_an_entry(name):
    documented = {re.match(r"`(\w+)", entry["option"])[1] for entry in OPTIONS[name]}
    assert documented == set(inspect.signature(getattr(cl, name)).parameters) - {"fit"}
