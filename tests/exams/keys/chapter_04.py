import re

import numpy as np
import statsmodels.formula.api as smf
from scipy import stats

from tests.exams.helpers import read_data, read_table


def solve_f_from_summaries(question):
    samples = [
        mean + sd * stats.zscore(np.arange(size), ddof=1)
        for size, mean, sd in read_table(question).to_numpy()
    ]
    return stats.f_oneway(*samples).statistic


def solve_anova_table_in_words(question):
    table = read_table(question)
    model_ms, residual_ms = table["SS"] / table["df"]
    assert stats.f.sf(model_ms / residual_ms, *table["df"]) < 0.05
    return rf"at least two .* {table.loc['Model', 'SS'] / table['SS'].sum():.1%}"


def solve_standard_error_of_difference(question):
    residual_sd = float(re.search(r"residual SD is (\d+\.\d+)", question.scenario)[1])
    sizes = {level: int(size) for size, level in re.findall(r"(\d+) for (\w+)", question.scenario)}
    return np.sqrt(sum(residual_sd**2 / sizes[question.given[name]] for name in ["level", "other"]))


def solve_change_of_reference(question):
    table = read_table(question)
    statistics = (table["Coefficient"] / table["SE"]).abs()
    assert statistics.min() < 2 < statistics.max()
    return rf"that for {statistics.idxmax()} .* little evidence .* {statistics.idxmin()} "


def solve_robust_comparison(question):
    given = question.given
    term = f"C({given['factor']}, Treatment({given['other']!r}))"
    fit = smf.ols(f"{given['outcome']} ~ {term}", read_data(question)).fit(cov_type="HC3")
    return fit.tvalues[f"{term}[T.{given['level']}]"]
