import numpy as np
import statsmodels.formula.api as smf

from tests.exams.helpers import read_data, read_numbers, read_table


def solve_standard_error_from_design_effect(question):
    _, pupil_count, std_error, correlation = read_numbers(question.scenario)
    correlations = np.where(np.eye(int(pupil_count)), 1, correlation)
    return std_error * np.sqrt(correlations.sum() / pupil_count)


def solve_population_averaged_odds_ratio(question):
    ratios = np.exp(read_table(question).squeeze())
    return (
        f"odds of relief by ({ratios['GEE']:.2f} across the whole population"
        f"|{ratios['Mixed model']:.2f} among patients with the same)"
    )


def solve_standard_error_of_mean_slope(question):
    subject_count, *_, slope_sd = read_numbers(question.scenario)
    return f"^{slope_sd / subject_count**0.5:.2f},"


def solve_kind_of_weight(question):
    kinds = {"exactly that": "frequency", "the mean commuting": "precision", "chance": "sampling"}
    (kind,) = (kind for phrase, kind in kinds.items() if phrase in question.scenario)
    return f"Use {kind} weights"


def solve_clustered_standard_error(question):
    """Scale by G / (G − 1) alone; statsmodels' correction adds the least-squares factor too."""
    data = read_data(question)
    fit = smf.logit("wheeze ~ smoke + age", data).fit(
        cov_type="cluster", cov_kwds={"groups": data["child"], "use_correction": False}, disp=False
    )
    cluster_count = data["child"].nunique()
    correction = np.sqrt(cluster_count / (cluster_count - 1))
    return correction * fit.bse[question.given["term"].replace("[", "[T.")]
