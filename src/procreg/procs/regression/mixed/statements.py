"""What only MIXED writes: a TYPE= value, the body of PARMS, and functions with a random part."""

from typing import NamedTuple

import numpy as np

from procreg.errors import SasError, unsupported
from procreg.record import record
from procreg.syntax.effects import Effects, LinearFunctions, read_coefficients
from procreg.syntax.items import Cursor
from procreg.syntax.kinds import Choice, Number, read_numbers
from procreg.syntax.options import Kind
from procreg.syntax.source import Fragment
from procreg.syntax.variables import VariableList, parse_variables

STRUCTURE_TITLES = {
    "vc": "Variance Components",
    "cs": "Compound Symmetry",
    "csh": "Heterogeneous Compound Symmetry",
    "ar": "Autoregressive",
    "arh": "Heterogeneous Autoregressive",
    "arma": "Autoregressive Moving Average",
    "ante": "Ante-dependence",
    "toep": "Toeplitz",
    "toeph": "Heterogeneous Toeplitz",
    "un": "Unstructured",
    "unr": "Unstructured using Correlations",
    "hf": "Huynh-Feldt",
    "fa0": "Factor Analytic",
    "pow": "Spatial Power",
    "exp": "Spatial Exponential",
    "gau": "Spatial Gaussian",
    "sph": "Spatial Spherical",
}
_FIXED_ORDERS = {"ar": [1], "arh": [1], "ante": [1], "arma": [1, 1]}
_BANDED = ("toep", "toeph", "un", "unr", "fa0")


class CovarianceType(NamedTuple):
    name: str
    order: int | None = None  # its bands, or factors
    coordinates: VariableList = ()  # of a spatial one

    @property
    def title(self) -> str:
        return STRUCTURE_TITLES[self.name]


class CovarianceTypeKind(Kind):
    description = (
        "VC, CS, CSH, AR(1), ARH(1), ARMA(1,1), ANTE(1), TOEP, TOEPH, UN, UNR, HF, FA0(q), "
        "SP(POW), SP(EXP), SP(GAU), SP(SPH)"
    )
    _names = Choice(
        "vc|simple|sim cs csh ar arh arma ante toep toeph un|uns|unstructured unr hf fa0 sp",
        "fa fa1 lin",
    )
    _spatial = Choice("pow exp gau sph", "lin linl expa expga gauga powa sphga matern mathsw lear")

    def read(self, cursor: Cursor, name: str) -> CovarianceType:
        position, word = cursor.position, self._names.read(cursor, name)
        if word == "sp":
            inside = cursor.group()
            word = self._spatial.read(inside, "TYPE=SP")
            inside.finish()
            return CovarianceType(word, None, parse_variables(cursor.group().rest()))
        if cursor.sees("symbol", "@"):
            raise unsupported("A direct product of covariance structures", position)
        order = None
        if cursor.sees("group") and word in _FIXED_ORDERS:
            if read_numbers(cursor) != _FIXED_ORDERS[word]:
                orders = ",".join(map(str, _FIXED_ORDERS[word]))
                raise SasError(f"The only such structure is {word.upper()}({orders}).", position)
        elif word == "fa0" or (cursor.sees("group") and word in _BANDED):
            inside = cursor.group()
            order = int(Number(1, whole=True).read(inside, f"TYPE={word.upper()}(q): q"))
            inside.finish()
        return CovarianceType(word, order)


def parse_parms(fragment: Fragment) -> list[list[float]]:
    """The values to try for each parameter: `(1) (2 to 4)`, or `1 2` with one for each."""
    cursor, grid = Cursor(fragment), list[list[float]]()
    while not cursor.at_end:
        grid.append(read_numbers(cursor) if cursor.sees("group") else [cursor.number()])
        cursor.accept(",")
    return grid


def read_bounds(cursor: Cursor) -> list[float]:
    """Numbers, with a period for a parameter that keeps its usual bound."""
    bounds: list[float] = []
    with cursor.optional_group() as source:
        while not bounds or source.sees_number() or source.sees("symbol", "."):
            bounds.append(np.nan if source.accept(".") else source.number())
            source.accept(",")
    return bounds


Coefficients = tuple[tuple[Effects, tuple[float, ...]], ...]


@record(slots=True)
class MixedLinearFunctions(LinearFunctions):
    """`random` has, for each row, what stands after its bar."""

    random: tuple[Coefficients, ...]


def parse_mixed_functions(fragment: Fragment) -> MixedLinearFunctions:
    cursor, fixed, random = Cursor(fragment), list[Coefficients](), list[Coefficients]()
    label = cursor.text()
    while not fixed or (cursor.accept(",") and not cursor.at_end):
        fixed.append(() if cursor.sees("symbol", "|") else read_coefficients(cursor))
        random.append(read_coefficients(cursor) if cursor.accept("|") else ())
    cursor.finish()
    return MixedLinearFunctions(label, tuple(fixed), tuple(random))
