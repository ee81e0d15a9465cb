import numpy as np
import statsmodels.formula.api as smf
from scipy import stats

from tests.exams.helpers import read_data, read_numbers, read_table


def count_removed_means(merges):
    return len(set().union(*merges)) - len(merges)


def solve_partial_f(question):
    ss_restricted, ss_full = read_table(question)["Residual sum of squares"]
    level_count, row_count = read_numbers(question.scenario.partition("The full model")[2])[:2]
    restriction_count = count_removed_means(question.given["merges"])
    return (ss_restricted / ss_full - 1) * (row_count - level_count) / restriction_count


def solve_merge_degrees_of_freedom(question):
    row_count, level_count = read_numbers(question.scenario)
    return rf"^{count_removed_means(question.given['merges'])} and {row_count - level_count:.0f} "


def solve_equivalence(question):
    margin, *_, lower, upper = read_numbers(question.scenario.partition("less than")[2])
    far_limit = max(abs(lower), abs(upper))
    assert lower < 0 < upper
    answer, relation = ("No", "compatible") if far_limit > margin else ("Yes", "incompatible")
    return rf"^{answer}\. The interval .*{far_limit:.2f}, .* is {relation}"


def solve_post_hoc_merge(question):
    df, df_resid, statistic, _ = read_numbers(question.scenario.partition("It gives")[2])
    bias = "large" if "look most alike" in question.scenario else "small"
    return rf"{stats.f.sf(statistic, df, df_resid):.3f} is too {bias}"


def solve_merge_on_log_scale(question):
    given = question.given
    data = read_data(question)
    factor = data[given["factor"]].astype(str)
    data["merged"] = factor.mask(factor.isin(given["levels"]), "merged")
    data["log_outcome"] = np.log(data[given["outcome"]])
    full, restricted = (
        smf.ols(f"log_outcome ~ {term}", data).fit() for term in [given["factor"], "merged"]
    )
    return full.compare_f_test(restricted)[0]
