"""Least squares with no rounding error."""

from fractions import Fraction


def solve_exact_least_squares(columns, y):
    """Solve the normal equations of `y` on `columns` in rational arithmetic."""
    rows = [
        [sum(map(Fraction.__mul__, map(Fraction, a), map(Fraction, b))) for b in [*columns, y]]
        for a in columns
    ]
    for i in range(len(rows)):
        pivot = [value / rows[i][i] for value in rows[i]]
        rows = [
            pivot if j == i else [a - row[i] * b for a, b in zip(row, pivot, strict=True)]
            for j, row in enumerate(rows)
        ]
    return [float(row[-1]) for row in rows]
