import re
from math import comb, hypot

import statsmodels.formula.api as smf

from tests.exams.helpers import read_data, read_numbers, read_table


def solve_adjusted_mean(question):
    coefficients = read_table(question)["Coefficient"]
    counts = read_table(question, 1).sum(axis=1)
    weights = counts * 0 + 1 if question.given["averaging"] == "equal" else counts
    rank_sum = sum(weights[rank] * coefficients[f"rank[{rank}]"] for rank in ("Associate", "Full"))
    is_applied = question.given["level"] == "applied"
    baseline = coefficients["Intercept"] + is_applied * coefficients["discipline[applied]"]
    return baseline + rank_sum / weights.sum()


def solve_correction_for_family(question):
    level_count = int(read_numbers(question.scenario)[0])
    if "Before the experiment" in question.scenario:
        return f"Dunnett.* {level_count - 1} "
    return f"Tukey.* {comb(level_count, 2)} "


def solve_overlapping_intervals(question):
    table = read_table(question)
    difference = table.loc["New", "Mean"] - table.loc["Old", "Mean"]
    margin = 1.96 * hypot(*table["SE"])
    assert table.loc["New", "Lower"] < table.loc["Old", "Upper"]
    verb = "differ" if difference > margin else "do not differ"
    limits = f"from {difference - margin:.1f} to {difference + margin:.1f} ".replace("-", "−")
    return rf"^The means {verb} significantly.*{re.escape(limits)}"


def solve_cohens_d(question):
    means = read_table(question)["Adjusted mean"]
    sum_of_squares, df = read_table(question, 1).loc["Residual"]
    difference = means[question.given["level"]] - means[question.given["versus"]]
    return difference / (sum_of_squares / df) ** 0.5


def solve_robust_simultaneous_limit(question):
    data = read_data(question)
    term = f"C(occupation, Treatment({question.given['versus']!r}))"
    fit = smf.ols(f"wage ~ {term} + education", data).fit(cov_type="HC3", use_t=True)
    limits = fit.conf_int(alpha=0.05 / comb(data["occupation"].nunique(), 2))
    return limits.loc[f"{term}[T.{question.given['level']}]", 1]
