"""Format a p-value for a sentence."""


def format_pvalue(pvalue: float) -> str:
    return "p < 0.001" if pvalue < 0.001 else f"p = {pvalue:.3f}"
