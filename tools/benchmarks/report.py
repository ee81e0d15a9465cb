"""Format the results: with their targets for the terminal, and without them for the speed page."""

from tools.benchmarks.measure import Result


def format_number(value: float) -> str:
    """Format `value` to two significant digits."""
    return f"{float(f'{value:.2g}'):,g}"


def format_duration(seconds: float) -> str:
    if seconds >= 1:
        return f"{format_number(seconds)}\xa0s"
    return f"{format_number(1000 * seconds)}\xa0ms"


def format_table_row(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


def format_result(result: Result) -> str:
    peers = (f"{name}\xa0{format_duration(time)}" for name, time in result.peer_seconds.items())
    return format_table_row(
        result.case.name,
        format_duration(result.seconds),
        f"{format_number(result.compute_lead())}×" if result.peer_seconds else "",
        ", ".join(peers) or "none",
        format_number(result.peak_bytes / 1e6),
    )


def format_verdict(result: Result) -> str:
    if not result.peer_seconds:
        return ""
    case = result.case
    is_classroom_case = case.target == 1 and "statsmodels" in result.peer_seconds
    peer = case.baseline_peer or ("statsmodels" if is_classroom_case else None)
    lead = result.compute_lead(peer)
    verdict = "met" if lead >= case.target else "MISSED"
    return f"target {case.target:g}× {peer or 'the fastest'}: {format_number(lead)}×, {verdict}"


def format_headline(results: list[Result]) -> str:
    """Return the README's sentences."""
    by_name = {result.case.name: result for result in results}

    def format_leads(*names: str) -> list[str]:
        return [format_number(by_name[name].compute_lead()) for name in names]

    factors = "1M rows, factors of 51, 12 and 2 levels"
    ols, logit, poisson = format_leads(
        f"`ols`, {factors}", f"`logit`, {factors}", f"`glm`, Poisson, {factors}"
    )
    ols_numeric, logit_numeric = format_leads(
        "`ols`, 1M rows, 20 covariates", "`logit`, 1M rows, 20 covariates"
    )
    return (
        "On two cores, with a million simulated rows and factors of 51, 12 and 2 levels, `ols` is "
        f"{ols} times as fast as\nthe fastest of statsmodels, pyfixest, R and fixest, `logit` "
        f"{logit} times, and a Poisson `glm` {poisson} times.\nWith 20 numeric predictors, `ols` "
        f"is {ols_numeric} times as fast and `logit` {logit_numeric} times."
    )
