"""Resolve the names in a formula's expression to columns, functions and the caller's values."""

import ast
import builtins
import copy
import inspect
import re
from collections import ChainMap
from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from types import ModuleType
from typing import cast

import numpy as np
import pandas as pd

from catlib.errors import InputError
from catlib.frame.columns import find_column
from catlib.frame.conversion import ColumnSource
from catlib.frame.variables import Variable
from catlib.validation import make_unknown_name_error

# Restores the backticked names in a formula fragment, each enclosed in the given delimiter.
type NameRestorer = Callable[[str, str], str]
type Namespace = Mapping[str, object]


def get_caller_namespace() -> Namespace:
    """Return the variables of the innermost stack frame outside catlib."""
    frame = inspect.currentframe()
    while frame is not None and frame.f_globals.get("__name__", "").startswith("catlib."):
        frame = frame.f_back
    scopes = [] if frame is None else [frame.f_locals, frame.f_globals]
    return ChainMap({}, *scopes, {"np": np}, vars(builtins))


def parse_variable(
    code: str, restore_names: NameRestorer, data: ColumnSource, *, is_name: bool
) -> Variable:
    name, text = restore_names(code.replace(" ** ", "**"), ""), restore_names(code, "`")
    if is_name:
        find_column(data, name)
        return Variable(name, (name,))
    tree = ast.parse(code, mode="eval").body

    as_factor = False
    if isinstance(tree, ast.Call) and ast.unparse(tree.func) == "C":
        if len(tree.args) != 1 or tree.keywords:
            raise InputError(
                f"In {text}, C() takes only the column. Choose a coding beside the formula: "
                "coding={'g': cl.Treatment(reference='b')}."
            )
        as_factor, tree, name = True, tree.args[0], name[2:-1]
    if any(isinstance(node, ast.BitXor) for node in ast.walk(tree)):
        power = re.sub(r" ?\^ ?", "**", text)
        raise InputError(f"In Python ^ is not a power. Write {power}.")

    resolver = _NameResolver(restore_names, data, get_caller_namespace())
    tree = resolver.visit(tree)
    sources = tuple(resolver.sources)
    if not sources:
        if resolver.caller_names:
            find_column(data, resolver.caller_names[0])
        raise InputError(f"{text} uses no column of the data. Remove it from the formula.")
    if isinstance(tree, ast.Name):
        return Variable(sources[0], sources, None, as_factor)
    return Variable(
        name, sources, ast.unparse(tree), as_factor, resolver.bindings, resolver.is_elementwise
    )


class _NameResolver(ast.NodeTransformer):
    """Rename columns to _0, _1, ..., and bind the other names to copies of their values.

    A column takes precedence over the caller's variable of the same name.
    """

    def __init__(
        self, restore_names: NameRestorer, data: ColumnSource, namespace: Namespace
    ) -> None:
        self.restore_names, self.data, self.namespace = restore_names, data, namespace
        self.sources: list[str] = []
        self.caller_names: list[str] = []
        self.bindings: dict[str, object] = {}
        self.is_elementwise = True  # False once it holds code that might read other rows

    def visit_Call(self, node: ast.Call) -> ast.AST:
        name = ast.unparse(node.func)
        if name == "Q" and node.args and isinstance(node.args[0], ast.Constant):
            return self._bind_column(str(node.args[0].value))
        function = self._find_function(node.func)
        if isinstance(function, np.ufunc) and (len(node.args) > function.nin or node.keywords):
            plural = "s" if function.nin > 1 else ""
            raise InputError(
                f"{name}() takes {function.nin} argument{plural} in a formula; "
                f"got {len(node.args) + len(node.keywords)}. For a logarithm to a base, write "
                "log(x, 2)."
            )
        # A function's first argument is data. Other arguments may be options, such as knots.
        data_count = 0 if function is None else 1
        node.args = [
            self.visit(argument) if index < data_count else self._visit_option(argument)
            for index, argument in enumerate(node.args)
        ]
        for keyword in node.keywords:
            keyword.value = self._visit_option(keyword.value)

        if function is None:
            self.is_elementwise = False
            node.func = self.visit(node.func)
        elif function is not _get_functions().get(name):
            self.is_elementwise &= isinstance(function, np.ufunc) and function.signature is None
            node.func = self._bind_value(name, function)
        return node

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        dotted = ast.unparse(node)
        if dotted in self.data.columns:
            return self._bind_column(dotted)
        if (value := self._find_module_attribute(dotted)) is not None:
            return self._bind_value(dotted, value)
        self.is_elementwise = False
        return self.generic_visit(node)

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        self.is_elementwise = False
        return self.generic_visit(node)

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.op, ast.Add | ast.Sub):  # for NumPy, True + True is True and not 2
            node.left = ast.BinOp(node.left, ast.Mult(), ast.Constant(1))
        self.is_elementwise &= not isinstance(node.op, ast.MatMult)
        return node

    def visit_Name(self, node: ast.Name, *, is_option: bool = False) -> ast.expr:
        name = self.restore_names(node.id, "")
        try:
            return self._bind_column(name)
        except InputError as error:
            if name in self.data.columns or node.id not in self.namespace:
                raise self._find_unquoted_label(name) or error from None
            value = self.namespace[node.id]
            # Such a value would not be aligned with the rows that are used or predicted.
            has_rows = isinstance(value, pd.DataFrame) or (
                pd.api.types.is_list_like(value, allow_sets=False)
                and not isinstance(value, Mapping)
                and np.shape(cast(Sequence[float], value))[:1] == (len(self.data),)
            )
            if has_rows or (isinstance(value, pd.Series) and not is_option):
                raise InputError(
                    f"{error} Your variable {name} is a {type(value).__name__}, and a formula "
                    "reads rows from the data only. Add it as a column with data.assign(...)."
                ) from None
            if isinstance(value, ModuleType) or (callable(value) and not is_option):
                raise
        self.caller_names.append(name)
        return self._bind_value(name, value)

    def _visit_option(self, node: ast.expr) -> ast.expr:
        if isinstance(node, ast.Name):
            return self.visit_Name(node, is_option=True)
        return self.visit(node)

    def _find_function(self, node: ast.expr) -> object:
        """Return the function that `node` names, or None for a method."""
        if not isinstance(node, ast.Name):
            return self._find_module_attribute(ast.unparse(node))
        functions, value = _get_functions(), self.namespace.get(node.id)
        is_defined_by_caller = inspect.isfunction(value) and (
            value.__module__ == self.namespace.get("__name__")
        )
        if node.id in functions and not is_defined_by_caller:
            return functions[node.id]
        if not callable(value):
            hint = "For any other, define the function first, or compute a column."
            raise make_unknown_name_error(
                node.id, ["C", *functions], "a function for formulas", hint
            )
        return value

    def _find_module_attribute(self, dotted: str) -> object:
        first, *attributes = dotted.split(".")
        module = self.namespace.get(first)
        if first in self.data.columns or not isinstance(module, ModuleType):
            return None
        if not all(attribute.isidentifier() for attribute in attributes):
            return None
        try:
            return reduce(getattr, attributes, module)
        except AttributeError:
            raise InputError(f"{dotted} does not exist. Check its spelling.") from None

    def _find_unquoted_label(self, name: str) -> InputError | None:
        for source in self.sources:
            if find_column(self.data, source).isin([name]).any():
                return InputError(
                    f"{name} is a level of {source}, not a column. Put it in quotes: "
                    f"{source} == {name!r}."
                )
        return None

    def _bind_column(self, name: str) -> ast.Name:
        find_column(self.data, name)
        if name not in self.sources:
            self.sources.append(name)
        return ast.Name(f"_{self.sources.index(name)}", ast.Load())

    def _bind_value(self, name: str, value: object) -> ast.expr:
        if isinstance(value, int | float | np.integer | np.floating) and np.isfinite(float(value)):
            return ast.parse(repr(np.asarray(value).item()), mode="eval").body
        # catlib.frame.polynomials matches these keys.
        key = "_bound_" + name.replace(".", "_")
        self.bindings[key] = value if callable(value) else copy.deepcopy(value)
        return ast.Name(key, ast.Load())


def _get_functions() -> Mapping[str, Callable[..., object]]:
    from catlib.frame.transforms import FUNCTIONS

    return FUNCTIONS
