"""The data of the interactive figures, and which builders include them."""

import subprocess
import sys

import nbformat
import numpy as np
import pytest
import statsmodels.formula.api as smf
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from scipy import special, stats

import catlib as cl
from tools.paths import ROOT
from tools.sphinx.explorers import centering, coding, cutpoints, odds, omitted, simpson


@pytest.fixture(scope="module")
def coding_data():
    return coding.build_data()


@pytest.fixture(scope="module")
def omitted_variable_data():
    return omitted.build_data()


def test_intercept_plus_coefficient_equals_the_group_mean(coding_data):
    means = cl.load("chile").groupby("region", observed=True)["statusquo"].mean()
    for scheme, fits in coding_data["fits"].items():
        for selected_level, fit in fits.items():
            assert fit["means"] == pytest.approx(means.tolist())
            intercept, *coefficients = (row["estimate"] for row in fit["rows"])
            for (level, mean), coefficient in zip(means.items(), coefficients, strict=True):
                if level == selected_level and scheme != "means":
                    assert coefficient is None
                else:
                    assert (intercept or 0) + coefficient == pytest.approx(mean)


def test_displayed_code_reproduces_the_displayed_coefficients(coding_data):
    namespace = {"cl": cl, "chile": cl.load("chile").dropna(subset=["statusquo"])}
    for fits in coding_data["fits"].values():
        for fit in fits.values():
            displayed = {
                row["name"]: row["estimate"] for row in fit["rows"] if row["estimate"] is not None
            }
            assert eval(fit["code"], namespace).params.to_dict() == pytest.approx(displayed)


def test_initial_state_matches_the_unshifted_data(omitted_variable_data):
    tracts = cl.load("cancer_tracts")
    (initial_state,) = (
        state
        for state in omitted_variable_data["states"]
        if state["shift"] == omitted.ORIGINAL_SHIFT
    )
    assert initial_state["move"] == [0, 0]
    assert initial_state["short"] == pytest.approx(np.polyfit(tracts["uv"], tracts["cancer"], 1)[0])


def test_only_the_short_slope_depends_on_the_shift(omitted_variable_data):
    for state in omitted_variable_data["states"]:
        bias = state["effect"] * state["imbalance"]
        assert state["long"] == pytest.approx(omitted_variable_data["states"][0]["long"])
        assert state["short"] == pytest.approx(state["long"] + bias)
        assert f"{abs(bias):.3f}" in state["verdict"]
        if state["shift"]:
            assert bias * state["shift"] > 0
            assert ("raises" if bias > 0 else "lowers") in state["verdict"]


def test_axis_ranges_contain_every_point_at_every_shift(omitted_variable_data):
    lower, upper = np.transpose(
        [omitted_variable_data["axes"][name]["range"] for name in ("uv", "cancer")]
    )
    for state in omitted_variable_data["states"]:
        points = np.vstack(
            [
                omitted_variable_data["points"][0],
                np.add(omitted_variable_data["points"][1], state["move"]),
            ]
        )
        assert ((lower < points) & (points < upper)).all()
        assert points.min() >= 0


def test_every_centering_state_matches_statsmodels():
    jobs = cl.load("prestige").dropna(subset="type")
    for state in centering.build_data()["states"]:
        jobs["centred"] = jobs["income"] / 1000 - state["center"]
        fit = smf.ols("prestige ~ centred * type", jobs).fit()
        expected = fit.conf_int().set_axis(["lower", "upper"], axis=1)
        for name, row in expected.assign(estimate=fit.params, pvalue=fit.pvalues).iterrows():
            actual = state["coefficients"][name.replace("T.", "")]
            assert actual == pytest.approx(row.to_dict(), abs=1e-6)  # stored to 6 decimals


def test_every_risk_has_the_odds_ratio_of_its_curve():
    data = odds.build_data()
    baseline_risks = np.array(data["baselineRisks"])
    assert (np.diff(baseline_risks) > 0).all()
    for curve in data["curves"]:
        treated_odds = curve["oddsRatio"] * baseline_risks / (1 - baseline_risks)
        risks = treated_odds / (1 + treated_odds)
        assert curve["risks"] == pytest.approx(risks, abs=1e-6)
        assert curve["riskRatios"] == pytest.approx(risks / baseline_risks, abs=1e-6)
        assert curve["riskDifferences"] == pytest.approx(risks - baseline_risks, abs=1e-6)


def test_shifted_tables_preserve_department_and_gender_totals():
    data = simpson.build_data()
    male_rates, female_rates = np.array(data["rates"])
    assert (female_rates > male_rates).sum() == 4  # as the status sentence says
    for state in data["states"]:
        applied = np.array(state["weights"]) * [[2691], [1835]]
        assert applied.sum(axis=1) == pytest.approx([2691, 1835], abs=0.01)
        assert applied.sum(axis=0) == pytest.approx([933, 585, 918, 792, 584, 714], abs=0.01)


def test_category_probabilities_are_areas_under_the_density():
    data = cutpoints.build_data()
    errors, density = np.transpose(data["density"])
    assert density == pytest.approx(stats.logistic.pdf(errors), abs=1e-5)
    lower, upper = data["axes"]["latent"]["range"]
    for state in data["states"]:
        cumulative = special.expit(np.subtract(data["cutpoints"], state["eta"]))
        assert state["probabilities"] == pytest.approx(np.diff([0, *cumulative, 1]), abs=1e-6)
        assert state["eta"] + errors[0] <= lower < upper <= state["eta"] + errors[-1]


def run_sphinx(directory, builder, metadata):
    cells = [new_markdown_cell("# A"), new_code_cell("draw()", metadata=metadata)]
    notebook = new_notebook(cells=cells, metadata={"language_info": {"name": "python"}})
    nbformat.write(notebook, directory / "index.ipynb")
    (directory / "conf.py").write_text(
        "extensions = ['myst_nb', 'tools.sphinx.explorers']\n"
        "nb_execution_mode = 'off'\n"
        "exclude_patterns = ['_build']\n"
    )
    command = [sys.executable, "-m", "sphinx", "-M", builder, directory, directory / "_build", "-W"]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True)


def test_html_builder_includes_the_explorer_and_singlehtml_omits_it(tmp_path):
    metadata = {"explorer": "omitted", "mystnb": {"figure": {"caption": "Tracts."}}}
    for builder, expected in [("html", True), ("singlehtml", False)]:
        result = run_sphinx(tmp_path, builder, metadata)
        assert result.returncode == 0, result.stderr
        html = (tmp_path / "_build" / builder / "index.html").read_text(encoding="utf-8")
        assert ('id="explorer-omitted"' in html) == expected


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("codng", "'simpson', 'cutpoints']; got 'codng'"),
        ("coding", "needs a figure with a caption"),
    ],
)
def test_invalid_explorer_metadata_fails_the_build(tmp_path, name, message):
    result = run_sphinx(tmp_path, "html", {"explorer": name})
    assert result.returncode != 0
    assert message in result.stderr
