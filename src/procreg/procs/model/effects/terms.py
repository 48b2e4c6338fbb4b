"""Effects resolved against a data set, in SAS's order and under SAS's names."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import chain

from procreg import limits
from procreg.data.dataset import Dataset, Variable
from procreg.datastep.variable_lists import resolve, resolved_names
from procreg.errors import SasError
from procreg.lazy import LazyList
from procreg.record import record
from procreg.syntax.effects import BarredEffects, Crossing, Effects
from procreg.syntax.variables import Name, NameList, VariableList


@record
class Effect:
    """Names are the variables' spellings, and CLASS variables are in CLASS order."""

    continuous: tuple[str, ...] = ()  # a power repeats its variable
    crossed: tuple[str, ...] = ()
    nested: tuple[str, ...] = ()
    with_powers: bool = False  # a term of a polynomial, which is written `x^2*z`

    @property
    def name(self) -> str:
        continuous = self.continuous
        if self.with_powers:
            continuous = tuple(f"{v}^{n}" if n > 1 else v for v, n in Counter(continuous).items())
        nest = f"({'*'.join(self.nested)})" if self.nested else ""
        return "*".join(continuous + self.crossed) + nest or "Intercept"

    @property
    def classes(self) -> tuple[str, ...]:
        return self.crossed + self.nested

    @property
    def variables(self) -> tuple[str, ...]:
        return self.continuous + self.crossed + self.nested

    def contains(self, other: "Effect") -> bool:
        """For Type II and III tests: the same continuous part, and more CLASS variables."""
        same = sorted(self.continuous) == sorted(other.continuous)
        return same and set(self.classes) > set(other.classes)

    def builds_on(self, other: "Effect") -> bool:
        """For HIERARCHY=: `a*b`, `x*a` and `x*x` come after `a`, `b` and `x`."""
        return Counter(self.variables) > Counter(other.variables)

    def matches(self, other: "Effect") -> bool:
        """Whether both span the same columns, however they were written."""
        return sorted(self.variables) == sorted(other.variables)


INTERCEPT = Effect()


class Covariates(LazyList[Effect]):
    """Effects that are each one continuous variable. `names` has no repeats."""

    def __init__(self, names: list[str]) -> None:
        self.names = names

    def __len__(self) -> int:
        return len(self.names)

    def item(self, index: int) -> Effect:
        return Effect((self.names[index],))


def resolve_effects(effects: Effects, dataset: Dataset, classes: Sequence[str]) -> Sequence[Effect]:
    """Bars and lists written out, without repeats. `classes` are names in CLASS order."""
    lists = [entry for entry in effects if not isinstance(entry, BarredEffects)]
    if len(lists) == len(effects) and not classes:
        names = list(chain.from_iterable(resolved_names(entry, dataset) for entry in lists))
        if len(set(names).difference(dataset.schema.texts)) == len(names):
            return Covariates(names)
    resolver = _Resolver(dataset, classes)
    return list(dict.fromkeys(chain.from_iterable(map(resolver.expand, effects))))


def without_covariate(effects: Sequence[Effect], name: str) -> Sequence[Effect]:
    """The effects, but for the one that is just this variable."""
    if isinstance(effects, Covariates) and name not in effects.names:
        return effects
    return [effect for effect in effects if effect.variables != (name,)]


def effect_variables(effects: Collection[Effect]) -> list[str]:
    if isinstance(effects, Covariates):
        return effects.names
    return list(dict.fromkeys([name for effect in effects for name in effect.variables]))


class _Resolver:
    def __init__(self, dataset: Dataset, classes: Sequence[str]) -> None:
        self.dataset = dataset
        self.classes = {name: place for place, name in enumerate(classes)}
        self.continuous: dict[str, int] = {}  # in order of first mention

    def expand(self, entry: BarredEffects | VariableList | NameList) -> Iterator[Effect]:
        if isinstance(entry, BarredEffects):
            yield from self._bars(entry)
            return
        for item in entry:
            for variable in resolve((item,), self.dataset):
                name = variable.name
                if variable.is_text or name in self.classes:
                    yield self._crossing(Crossing((Name(name, item.position),)))
                else:  # the usual case, which a model may have thousands of
                    self.continuous.setdefault(name, len(self.continuous))
                    yield Effect((name,))

    def _bars(self, bars: BarredEffects) -> list[Effect]:
        expanded: dict[Effect, None] = {}
        for part in bars.parts:
            effect = self._crossing(part)
            products = [self._product(earlier, effect) for earlier in expanded]
            for new in (effect, *products):
                if new and not (bars.most and len(new.variables) > bars.most):
                    expanded[new] = None
            if len(expanded) > limits.LIST_LENGTH:
                message = f"A model may hold at most {limits.LIST_LENGTH:,} effects."
                raise SasError(message, part.crossed[0].position)
        return list(expanded)

    def _crossing(self, crossing: Crossing) -> Effect:
        crossed = [self._variable(name).name for name in crossing.crossed]
        nested = [self._variable(name).name for name in crossing.nested]
        position = crossing.crossed[0].position
        if outside := [name for name in nested if name not in self.classes]:
            message = f"Only CLASS variables may stand in parentheses, and {outside[0]} is not one."
            raise SasError(message, position)
        if not (effect := self._ordered(crossed, nested)):
            raise SasError("A variable cannot be nested within itself.", position)
        return effect

    def _product(self, left: Effect, right: Effect) -> Effect | None:
        crossed = left.continuous + left.crossed + right.continuous + right.crossed
        return self._ordered(crossed, left.nested + right.nested)

    def _ordered(self, crossed: Sequence[str], nested: Sequence[str]) -> Effect | None:
        if set(crossed) & set(nested):
            return None
        continuous = [name for name in crossed if name not in self.classes]
        return Effect(
            tuple(sorted(continuous, key=self.continuous.__getitem__)),
            tuple(sorted(set(crossed) - set(continuous), key=self.classes.__getitem__)),
            tuple(sorted(set(nested), key=self.classes.__getitem__)),
        )

    def _variable(self, name: Name) -> Variable:
        variable = self.dataset.variable(name.text, name.position)
        if variable.name not in self.classes:
            if variable.is_text:
                raise SasError(
                    f"Variable {variable.name} in list does not match type prescribed for this "
                    "list. It is text, so it must be named in a CLASS statement.",
                    name.position,
                )
            self.continuous.setdefault(variable.name, len(self.continuous))
        return variable
