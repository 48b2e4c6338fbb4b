"""What the function table says about a function, and its forms for rows and for columns."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from procreg.data.formats.catalog import FormatCatalog
from procreg.data.missing import MISSING, sort_key
from procreg.errors import Position, SasError
from procreg.limits import TEXT_LENGTH
from procreg.record import record

if TYPE_CHECKING:
    from procreg.data.formats.base import Format
    from procreg.data.formats.informats import Informat
    from procreg.data.functions.handles import DataAccess
    from procreg.data.functions.streams import Streams

INVALID = (ValueError, ArithmeticError)  # what `Function.scalar` raises for an invalid argument
DEFAULT_LENGTH = 200
_BLOCK = 32768


class InvalidArgument(ValueError):
    """An invalid argument for which SAS still returns a value."""

    def __init__(self, result: Any) -> None:
        super().__init__("invalid argument")
        self.result = result


@dataclass
class Environment:
    """What functions need from outside. Make one for each step: random streams last that long.

    `symbol` gives a macro variable's value, or None; `note` writes a NOTE to the log.
    """

    formats: FormatCatalog = field(default_factory=FormatCatalog)
    symbol: Callable[[str], str | None] = lambda name: None
    note: Callable[[str], object] = lambda message: None
    data: "DataAccess | None" = None

    @cached_property
    def streams(self) -> "Streams":
        from procreg.data.functions.streams import Streams

        return Streams(self.note)


@record(slots=True)
class Function:
    """One entry of the table.

    `signature` has a letter for each argument: `n` a number, `c` text, `a` either, passed as it
    is. Those after `|` are optional, and a final `*` repeats the last letter. A gap in a call, as
    in `compress(x,,'kd')`, is passed as None where `allows_gap`; elsewhere it is an error.

    `scalar` takes floats and strs (after the Environment, if `needs_environment`) and raises one
    of INVALID. `vector` takes arrays and marks an invalid argument by a result that is not
    finite. Without it, `scalar` is mapped over the distinct rows.

    Given text padded to its declared length, a function returns SAS's exact result, trailing
    blanks included. Unless `padded` is set, text without its trailing blanks will do, and the
    result then differs in trailing blanks at most. Literals are always passed as written.
    """

    name: str
    signature: str
    scalar: Callable[..., Any]
    vector: Callable[..., Any] | None = None
    is_text: bool = False
    length: int | Callable[[Sequence[int]], int] = DEFAULT_LENGTH
    padded: bool = False
    # From arguments that are all constants, a quicker form that takes none; or None.
    shortcut: Callable[..., Callable[[], Any] | None] | None = None
    propagates: bool = False  # a missing argument gives `.`, which the log counts
    stateful: bool = False  # must be called row by row, in order
    needs_environment: bool = False
    format: "Format | Informat | None" = None  # that PUT or INPUT applies, if it does no more

    @property
    def least(self) -> int:
        return len(self.signature.partition("|")[0].rstrip("*"))

    @property
    def most(self) -> int | None:
        return None if "*" in self.signature else len(self.signature.replace("|", ""))

    def allows_gap(self, place: int) -> bool:
        """Whether the argument at this place, from 0, may be left empty."""
        if "*" in self.signature:
            return self.is_text and self.signature.endswith("a*") and place >= self.least - 1
        return place >= self.least and bool(self.signature.strip("n|"))

    def argument_types(self, count: int, position: Position | None = None) -> str:
        """A letter for each of `count` arguments, or SAS's error for a wrong count."""
        if count < self.least:
            raise SasError(
                f"The {self.name} function call does not have enough arguments.", position
            )
        if self.most is not None and count > self.most:
            raise SasError(f"The {self.name} function call has too many arguments.", position)
        letters = self.signature.replace("|", "").rstrip("*")
        return (letters + letters[-1:] * count)[:count]

    def result_length(self, lengths: Sequence[int]) -> int:
        """The length of a new variable given this result, from the arguments' lengths."""
        if not self.is_text:
            return 8
        length = self.length if isinstance(self.length, int) else self.length(lengths)
        return max(1, min(length, TEXT_LENGTH))

    def bound(self, environment: Environment) -> Callable[..., Any]:
        """`scalar` with its environment: the quickest form, which raises one of INVALID."""
        return partial(self.scalar, environment) if self.needs_environment else self.scalar

    def for_rows(
        self, environment: Environment, on_invalid: Callable[[], object]
    ) -> Callable[..., Any]:
        """A form for one row. After an invalid argument it calls `on_invalid` and carries on."""
        scalar, propagates, is_text = self.bound(environment), self.propagates, self.is_text

        def recover(error: Exception, arguments: Sequence[Any]) -> Any:
            if not (propagates and any(argument != argument for argument in arguments)):
                on_invalid()
            if isinstance(error, InvalidArgument):
                return error.result
            return "" if is_text else MISSING

        def not_finite(result: float) -> float:
            if result != result:
                return MISSING if propagates else result
            on_invalid()
            return MISSING

        def call_one(argument: Any) -> Any:
            try:
                result = scalar(argument)
            except INVALID as error:
                return recover(error, (argument,))
            return result if result - result == 0 else not_finite(result)

        def call(*arguments: Any) -> Any:
            try:
                result = scalar(*arguments)
            except INVALID as error:
                return recover(error, arguments)
            return result if is_text or result - result == 0 else not_finite(result)

        return call_one if propagates and self.signature == "n" else call

    def on_columns(
        self, environment: Environment, arguments: Sequence[Any], rows: int
    ) -> tuple[np.ndarray, np.ndarray | None]:
        """The result for `rows` rows, and a mask of those with an invalid argument, if any have.

        Each argument is an array or one value. The result is a float64 or object array, which
        may be an argument itself or read-only.
        """
        if self.vector is None or any(argument is None for argument in arguments):
            return self._mapped(environment, arguments, rows)
        with np.errstate(all="ignore"):
            result = _in_blocks(self.vector, _as_numpy(arguments), rows)
        if result is NotImplemented:
            return self._mapped(environment, arguments, rows)
        result = np.asarray(result, dtype=object if self.is_text else np.float64)
        result = result if result.shape == (rows,) else np.broadcast_to(result, rows)
        if self.is_text or np.isfinite(result).all():
            return result, None
        if not self.propagates:
            overflow = np.isinf(result)
            return (
                (np.where(overflow, MISSING, result), overflow)
                if overflow.any()
                else (result, None)
            )
        invalid = ~np.isfinite(result)
        result = np.where(invalid, MISSING, result)
        for argument in arguments:
            invalid &= np.asarray(argument == argument)
        return result, invalid if invalid.any() else None

    def _mapped(
        self, environment: Environment, arguments: Sequence[Any], rows: int
    ) -> tuple[np.ndarray, np.ndarray | None]:
        codes, values, invalid = self.on_distinct(environment, arguments, rows)
        return values[codes], invalid

    def on_distinct(
        self, environment: Environment, arguments: Sequence[Any], rows: int
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
        """As `on_columns`, by `scalar`. The result is each row's code, and each code's value."""
        if merged := getattr(self.format, "merged", None):
            arguments = [merged(a) if np.ndim(a) else a for a in arguments]
        if self.stateful:
            codes = firsts = np.arange(rows)
        else:
            codes, firsts = _distinct_rows([a for a in arguments if np.ndim(a)], rows)
        columns = [a.take(firsts).tolist() if np.ndim(a) else [a] * len(firsts) for a in arguments]
        results: list[Any] = []
        invalid = np.zeros(len(firsts), dtype=bool)
        call = self.for_rows(environment, lambda: invalid.put(len(results), True))
        for row in zip(*columns, strict=True) if columns else [()] * len(firsts):
            results.append(call(*row))
        values = np.array(results, dtype=object if self.is_text else np.float64)
        return codes, values, invalid[codes] if invalid.any() else None


@record(slots=True)
class Routine:
    """A CALL routine. `function.scalar` returns new values for the arguments at `updates`.

    `updates` None means every argument. After an invalid argument it raises one of INVALID.
    """

    function: Function
    updates: tuple[int, ...] | None = ()


def _as_numpy(arguments: Sequence[Any]) -> list[Any]:
    """As numpy numbers, single values divide by zero as arrays do, without raising."""
    return [np.float64(a) if type(a) is float else a for a in arguments]


def _in_blocks(vector: Callable[..., Any], arguments: Sequence[Any], rows: int) -> Any:
    """Block by block, so that a formula's temporary arrays stay in the processor's cache."""
    if rows <= _BLOCK or isinstance(vector, np.ufunc) or not any(map(np.ndim, arguments)):
        return vector(*arguments)
    result = None
    for start in range(0, rows, _BLOCK):
        part = vector(*(a[start : start + _BLOCK] if np.ndim(a) else a for a in arguments))
        if part is NotImplemented:
            return part
        if result is None:
            result = np.empty(rows, dtype=np.result_type(np.asarray(part), np.float64))
        result[start : start + _BLOCK] = part
    return result


def _distinct_rows(columns: Sequence[Any], rows: int) -> tuple[np.ndarray, np.ndarray]:
    """A code for each row, and for each code a row that has it."""
    codes, count = np.zeros(rows, dtype=np.intp), min(rows, 1)
    for column in columns:
        column_codes, distinct = pd.factorize(
            sort_key(column) if column.dtype.kind == "f" else column
        )
        if count > 1:
            column_codes, distinct = pd.factorize(codes * len(distinct) + column_codes)
        codes, count = column_codes, len(distinct)
    examples = np.zeros(count, dtype=np.intp)
    examples[codes] = np.arange(rows)
    return codes, examples


def by_name(*functions: Function) -> Mapping[str, Function]:
    return {function.name: function for function in functions}


def numeric(
    name: str,
    signature: str,
    scalar: Callable[..., Any],
    vector: Callable[..., Any] | None = None,
) -> Function:
    """A numeric function that gives `.` for a missing argument."""
    return Function(name, signature, scalar, vector, propagates=True)


def textual(
    name: str,
    signature: str,
    scalar: Callable[..., str],
    length: int | Callable[[Sequence[int]], int] = lambda lengths: lengths[0],
    padded: bool = False,
) -> Function:
    """A function that gives text, by default as long as its first argument."""
    return Function(name, signature, scalar, is_text=True, length=length, padded=padded)


def where(condition: Any, chosen: Any, otherwise: Any = MISSING) -> Any:
    """`np.where`, which stays out of numpy for a single value."""
    if type(condition) is np.ndarray:
        return np.where(condition, chosen, otherwise)
    return chosen if condition else otherwise


def from_arrays(name: str, signature: str, vector: Callable[..., Any]) -> Function:
    """A numeric function written once, for arrays, and also called with single values."""

    def quietly(*arguments: Any) -> Any:
        with np.errstate(all="ignore"):
            return vector(*_as_numpy(arguments))

    compute = vector if isinstance(vector, np.ufunc) else quietly  # scipy.special never warns

    def scalar(*arguments: Any) -> float:
        result = float(compute(*arguments))
        if not math.isfinite(result):
            raise ValueError(name)
        return result

    return numeric(name, signature, scalar, vector)
