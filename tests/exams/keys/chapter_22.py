import numpy as np
from scipy import optimize
from statsmodels.stats.contingency_tables import SquareTable, StratifiedTable, mcnemar
from statsmodels.stats.inter_rater import cohens_kappa

from tests.exams.helpers import read_data, read_table


def solve_change_in_proportion(question):
    table = read_table(question)
    counts = table.to_numpy()
    change = 100 * (table["After: yes"].sum() - table.loc["Before: yes"].sum()) / counts.sum()
    statistic = mcnemar(counts, exact=False, correction=False).statistic
    return rf"{'rose' if change > 0 else 'fell'} by {abs(change):.1f} .* = {statistic:.2f}\."


def solve_bowker_statistic(question):
    return SquareTable(read_table(question).to_numpy(), shift_zeros=False).symmetry().statistic


def solve_kappa(question):
    return cohens_kappa(read_table(question).to_numpy()).kappa


def solve_matched_odds_ratio(question):
    """Return the Mantel-Haenszel estimate, which for pairs equals the conditional estimate."""
    strata = [
        np.eye(2)[[case, control]]
        for (case, control), pair_count in np.ndenumerate(read_table(question).to_numpy())
        for _ in range(pair_count)
    ]
    return StratifiedTable(strata).oddsratio_pooled


def solve_conditional_odds_ratio(question):
    data = read_data(question)
    exposures = ["spontaneous", "induced"]
    design, cases = data[exposures].to_numpy(), data["case"].to_numpy()
    sets = data["matched_set"].to_numpy()

    def compute_score(coefficients):
        odds = np.exp(design @ coefficients)
        return (cases - odds / np.bincount(sets, odds)[sets]) @ design

    coefficients = optimize.root(compute_score, [1.0, 1.0]).x
    return np.exp(coefficients[exposures.index(question.given["exposure"])])
