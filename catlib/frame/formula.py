"""Parse a formula into its outcome and terms. formulaic is imported on first use."""

from __future__ import annotations

import keyword
import re
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TYPE_CHECKING

import pandas as pd

from catlib.advice import find_formula_advice
from catlib.errors import InputError
from catlib.frame.columns import find_column
from catlib.frame.conversion import ColumnSource
from catlib.frame.diagnostics import MAX_COEFFICIENTS, make_size_error
from catlib.frame.expressions import NameRestorer, parse_variable
from catlib.frame.variables import Variable

if TYPE_CHECKING:
    from formulaic.parser.types import ASTNode, Token
    from formulaic.parser.types import Factor as ParsedFactor
    from formulaic.parser.types import Term as ParsedTerm

type Term = tuple[str, ...]


@dataclass(frozen=True)
class Formula:
    text: str
    outcome: Variable
    variables: dict[str, Variable]
    terms: list[Term]
    has_intercept: bool


def check_formula_type(text: object) -> None:
    if not isinstance(text, str):
        raise InputError(
            f"The formula comes first and is text, not {type(text).__name__}: "
            "cl.ols('y ~ group', data)."
        )


def parse_formula(text: str, table: ColumnSource) -> Formula:
    try:
        return _read_formula(text, table)
    except InputError:
        unquoted = re.sub("`[^`]*`", "", text)
        for name in sorted(map(str, table.columns), key=len, reverse=True):
            if name in unquoted and (
                keyword.iskeyword(name) or re.search(r"\w.*[^\w.]", name.strip())
            ):
                raise InputError(
                    f"Cannot read the formula {text!r}. A name with spaces or symbols, or one "
                    f"that Python reserves, goes in backticks: `{name}`."
                ) from None
        if advice := find_formula_advice(text, table.columns):
            raise InputError(f"Cannot read the formula {text!r}: {advice}") from None
        raise


def _read_formula(text: str, data: ColumnSource) -> Formula:
    # formulaic mishandles backticked names such as `class` or `1`, so it sees only placeholders.
    quoted = list(dict.fromkeys(re.findall("`([^`]*)`", text)))
    code = re.sub("`([^`]*)`", lambda match: f" _quoted{quoted.index(match[1])}_ ", text)

    def restore_names(part: str, delimiter: str = "") -> str:
        return re.sub(
            r"_quoted(\d+)_", lambda match: delimiter + quoted[int(match[1])] + delimiter, part
        )

    def parse_factor(part: ParsedFactor) -> Variable:
        return parse_variable(
            part.expr, restore_names, data, is_name=part.eval_method.value == "lookup"
        )

    left, right = _parse_sides(code, text)
    outcome = parse_factor(left)
    by_code = {
        part.expr: parse_factor(part)
        for term in right
        for part in term.factors
        if part.eval_method.value != "literal"
    }
    _reject_ignored_operations(code, restore_names, by_code, data)
    intercept = any(term.degree == 0 for term in right)
    predictors = [term for term in right if term.degree]
    if any(part.eval_method.value == "literal" for term in predictors for part in term.factors):
        raise InputError(
            f"{text!r} has a bare number or quoted text in a term. Put arithmetic inside I(), "
            "as in I(2 * x), and names with spaces in backticks, as in `my column`."
        )
    if not (intercept or predictors):
        raise InputError(f"{text!r} has no terms. For a mean alone, write 'y ~ 1'.")

    unconverted_names = {variable.name for variable in by_code.values() if not variable.as_factor}
    for key, variable in by_code.items():
        if variable.as_factor and variable.name in unconverted_names:
            by_code[key] = replace(variable, name=f"C({variable.name})")
    variables = {variable.name: variable for variable in by_code.values()}
    if outcome.name in variables:
        raise InputError(f"{outcome.name} is on both sides of {text!r}. Remove it from the right.")

    # As in R, terms are sorted by degree, and a term's variables by their first appearance.
    members = [{by_code[part.expr].name for part in term.factors} for term in predictors]
    terms = dict.fromkeys(tuple(name for name in variables if name in term) for term in members)
    return Formula(text, outcome, variables, sorted(terms, key=len), intercept)


def _parse_sides(code: str, text: str) -> tuple[ParsedFactor, list[ParsedTerm]]:
    import formulaic

    # Each * doubles the terms, so a long product is rejected before it is expanded.
    product_count = max(len(re.findall(r"(?<!\*)\*(?!\*)", part)) for part in code.split("+"))
    if 2 ** (product_count + 1) > MAX_COEFFICIENTS:
        raise make_size_error("With all those interactions, the formula", 2 ** (product_count + 1))
    try:
        parsed = formulaic.Formula(code, _ordering="none")
    except (
        formulaic.errors.FormulaicError,
        SyntaxError,
        AttributeError,
        IndexError,
        KeyError,
    ) as error:
        reason = str(error).partition("\n")[0].rstrip(".")
        if "|" in code:
            reason = "random effects are not supported"
        elif re.search(r"(?<![\w.])\.(?![\w.])", code):
            reason = "a dot for all the other columns is not supported"
        raise InputError(
            f"Cannot read the formula {text!r}: {reason}. Name the terms, join them with +, and "
            "put arithmetic inside I()."
        ) from None
    sides = [getattr(parsed, side, None) for side in ("lhs", "rhs")]
    if not all(isinstance(side, formulaic.SimpleFormula) for side in sides):
        raise InputError(
            f"{text!r} must be one outcome, a ~, and the terms, as in 'y ~ a + b'. "
            "Parts after | (fixed or random effects) are not supported; add the factor with +."
        )
    left, right = (list(side or []) for side in sides)
    if len(left) != 1 or left[0].degree != 1 or len(left[0].factors) != 1:
        raise InputError(
            f"{text!r} must have one outcome before the ~. Put arithmetic inside I(), as in "
            "I(after - before), and a name with spaces or symbols in backticks."
        )
    return left[0].factors[0], right


def _reject_ignored_operations(
    code: str, restore_names: NameRestorer, variables: dict[str, Variable], data: ColumnSource
) -> None:
    """Reject arithmetic, such as x**2, x * x or x - 2, that formula operators reduce to x."""
    from formulaic.parser import DefaultFormulaParser

    def get_terms(node: ASTNode | Token) -> set[frozenset[str]]:
        return {frozenset(part.expr for part in term.factors) for term in node.to_terms()}

    def format_terms(terms: set[frozenset[str]]) -> str:
        text = " + ".join(sorted(":".join(sorted(term)) for term in terms))
        return restore_names(text if len(terms) == 1 else f"({text})", "`")

    def is_numeric(name: str) -> bool:
        variable = variables.get(name)
        if variable is None or variable.as_factor:
            return False
        return all(find_column(data, source).dtype.kind in "iuf" for source in variable.sources)

    def check_operation(node: ASTNode | Token) -> None:
        if not hasattr(node, "operator"):
            return
        for argument in node.args:
            check_operation(argument)
        symbol = node.operator.symbol
        if symbol in ("~", "+"):
            return
        left, right = [set(), *map(get_terms, node.args)][-2:]
        left_names, right_names = set().union(*left), set().union(*right)
        if symbol == "-":
            removed = right - {frozenset("1")}
            if removed - left or set().union(*removed) - set(variables):
                first = format_terms(left - {frozenset("1")}) if left_names - {"1"} else "x"
                raise InputError(
                    f"In a formula, - removes a term, so {format_terms(removed)} would play no "
                    f"part. To subtract it, write I({first} - {format_terms(removed)}); otherwise "
                    "leave it out."
                )
        elif symbol in ("^", "**"):
            if len(left) == 1:
                base, exponent = format_terms(left), format_terms(right)
                raise InputError(
                    f"In a formula, {base}{symbol}{exponent} crosses a term with itself and adds "
                    f"nothing. For a power, write I({base}**{exponent})."
                )
        elif repeated := sorted(filter(is_numeric, left_names & right_names)):
            name = restore_names(repeated[0], "`")
            raise InputError(
                f"In a formula, {symbol} crosses {name} with itself, which adds nothing. For its "
                f"square, write I({name}**2)."
            )

    outcome = code.partition("~")[0]
    if re.search(r"[-+^*:/%]", re.sub(r"[\w.]+\(.*\)|\{.*\}", "", outcome)):
        name = restore_names(outcome, "`").strip().replace("^", "**")
        raise InputError(f"Arithmetic in the outcome goes inside I(). Write I({name}).")
    if re.search(r"[-^*:/%]", re.sub(r"\w\([^()]*\)", "", code)):  # outside calls such as I(x**2)
        check_operation(DefaultFormulaParser().get_ast(code))


@lru_cache(maxsize=256)
def split_terms(
    terms: tuple[Term, ...], factors: frozenset[str], intercept: bool
) -> list[tuple[Term, dict[str, bool]]]:
    """Split terms into blocks of columns that do not overlap, as formulaic would.

    A block maps each of its variables to whether it has reduced-rank coding.
    """
    import formulaic

    blocks: list[tuple[Term, dict[str, bool]]] = [((), {})] if intercept else []
    present = {*terms, ()} if intercept else set(terms)
    if all(term[:i] + term[i + 1 :] in present for term in terms for i in range(len(term))):
        # The usual case, and formulaic is slow at it: each factor's margin is in the model.
        return blocks + [(term, {name: name in factors for name in term}) for term in terms]
    names = dict.fromkeys(name for term in terms for name in term)
    alias = {name: f"v{index}" for index, name in enumerate(names)}
    placeholder_data = {
        alias[name]: pd.Categorical([0, 1]) if name in factors else [0, 1] for name in names
    }
    parts = [str(int(intercept)), *(":".join(alias[name] for name in term) for term in terms)]
    matrix = formulaic.model_matrix(" + ".join(parts), pd.DataFrame(placeholder_data), context={})
    for term, structure in zip(terms, matrix.model_spec.structure[intercept:], strict=True):
        for scoped in structure.scoped_terms:
            reduced = {part.factor.expr: part.reduced for part in scoped.factors}
            block = {name: reduced[alias[name]] for name in term if alias[name] in reduced}
            blocks.append((term, block))
    return blocks
