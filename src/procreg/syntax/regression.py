"""The MODEL statement of PROC REG, and linear equations in its variables."""

from dataclasses import replace
from itertools import pairwise
from typing import Any

from lark import Token

from procreg.record import record
from procreg.syntax.grammar import Grammar
from procreg.syntax.kinds import require_workable
from procreg.syntax.source import Fragment
from procreg.syntax.variables import Name, VariableBuilder, VariableList, split_long_model


@record(slots=True)
class Regressors:
    """Some of a model's regressors. Those in braces enter and leave a selection together."""

    variables: VariableList
    braced: bool = False


@record(slots=True)
class ModelFormula:
    responses: VariableList
    regressors: tuple[Regressors, ...]


@record(slots=True)
class Term:
    """A multiple of a variable, or a constant if `name` is None."""

    factor: float
    name: Name | None = None


Equation = tuple[Term, ...]  # terms whose sum is zero


class _RegressionBuilder(VariableBuilder):
    def model(self, children: list[Any]) -> ModelFormula:
        return ModelFormula(children[0], tuple(children[1:]))

    def responses(self, children: list[VariableList]) -> VariableList:
        return self.variables(children)

    def ungrouped(self, children: list[VariableList]) -> Regressors:
        return Regressors(children[0])

    def braced(self, children: list[VariableList]) -> Regressors:
        return Regressors(self.variables(children), braced=True)

    def equations(self, children: list[list[Equation]]) -> tuple[Equation, ...]:
        return tuple(equation for chain in children for equation in chain)

    def equation(self, sides: list[Equation]) -> list[Equation]:
        """`a = b = c` is two equations, and `a` alone is `a = 0`."""
        if len(sides) == 1:
            return sides
        return [(*left, *(_times(-1, term) for term in right)) for left, right in pairwise(sides)]

    def side(self, terms: list[Term]) -> Equation:
        return tuple(terms)

    def signed(self, children: list[Any]) -> Term:
        return _times((-1) ** children[:-1].count("-"), children[-1])

    def named_term(self, children: list[Any]) -> Term:
        name, factor = children
        return Term(1.0 if factor is None else factor, name)

    def numbered_term(self, children: list[Any]) -> Term:
        return Term(*children)

    def factor(self, children: list[Any]) -> float:
        return float((-1) ** children[:-1].count("-") * children[-1])

    def number(self, children: list[Token]) -> float:
        value = float(children[0])
        require_workable(value, "A number in an equation", self.at(children[0]))
        return value


def _times(factor: float, term: Term) -> Term:
    return replace(term, factor=factor * term.factor)


_GRAMMAR = Grammar(
    "variables", "regression", starts=["model", "equations"], builder=_RegressionBuilder
)


def parse_model(fragment: Fragment) -> ModelFormula:
    if parts := split_long_model(fragment):
        regressors = tuple(Regressors((name,)) for name in parts[1])
        return ModelFormula(_GRAMMAR.parse("model", parts[0]).responses, regressors)
    return _GRAMMAR.parse("model", fragment)


def parse_equations(fragment: Fragment) -> tuple[Equation, ...]:
    return _GRAMMAR.parse("equations", fragment)
