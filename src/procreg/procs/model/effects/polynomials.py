"""The EFFECT statement's polynomials, and the standardizing of their variables."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations_with_replacement, islice, product

import numpy as np
import pandas as pd

from procreg.data.dataset import Dataset, Variable
from procreg.engine.least_squares.blocks import Block
from procreg.engine.least_squares.moments import Moments
from procreg.errors import SasError
from procreg.procs.base import Step
from procreg.procs.model.effects.classes import NoRowsError
from procreg.procs.model.effects.design import MOST_PARAMETERS, Scaling
from procreg.procs.model.effects.statement import definitions
from procreg.procs.model.effects.terms import Effect
from procreg.record import record
from procreg.syntax.options import Options


@record
class ScalingRequest:
    source: str
    method: str
    kind: str


@dataclass
class Polynomials:
    """Each polynomial's terms by its name, and the standardized variables that they are made of."""

    terms: dict[str, list[tuple[str, ...]]] = field(default_factory=dict)
    requests: dict[str, ScalingRequest] = field(default_factory=dict)

    @classmethod
    def of(cls, step: Step, dataset: Dataset) -> "Polynomials":
        polynomials = cls()
        for statement, variables in definitions(step, "polynomial", dataset):
            polynomial = statement.body
            names = [polynomials._scaled(v.name, polynomial.options, dataset) for v in variables]
            terms = list(islice(_terms(names, polynomial.options), MOST_PARAMETERS + 1))
            if len(terms) > MOST_PARAMETERS:
                message = f"A polynomial may have at most {MOST_PARAMETERS:,} terms."
                raise SasError(message, statement.position)
            most = polynomial.options["mdegree"] or np.inf
            polynomials.terms[polynomial.name] = [
                t for t in terms if max(Counter(t).values()) <= most
            ]
        return polynomials

    def _scaled(self, name: str, options: Options, dataset: Dataset) -> str:
        if options["standardize"] == "none":
            return name
        settings = options.arguments("standardize")
        scaling = ScalingRequest(name, settings["method"], options["standardize"])
        prefix = "" if settings["prefix"].lower() == "none" else settings["prefix"]
        new = prefix + name
        if (prefix and dataset.find(new)) or self.requests.setdefault(new, scaling) != scaling:
            message = f"The name {new} is taken. Give STANDARDIZE another PREFIX=."
            raise SasError(message, options.position("standardize"))
        return new

    def schema(self, dataset: Dataset) -> Dataset:
        """The data set with a variable for each polynomial, against which a model resolves."""
        if not self.terms:
            return dataset
        return dataset.with_variables([*dataset.variables, *map(Variable, self.terms)])

    def expand(self, effects: Sequence[Effect]) -> Sequence[Effect]:
        if not self.terms:
            return effects
        return list(dict.fromkeys(new for effect in effects for new in self._expanded(effect)))

    def _expanded(self, effect: Effect) -> Iterator[Effect]:
        with_powers = any(name in self.terms for name in effect.continuous)
        for parts in product(*(self.terms.get(name, [(name,)]) for name in effect.continuous)):
            yield Effect(sum(parts, ()), effect.crossed, effect.nested, with_powers)

    def source(self, name: str) -> str:
        return self.requests[name].source if name in self.requests else name

    def measure(
        self, dataset: Dataset, names: Sequence[str], usage: Callable[[pd.DataFrame], np.ndarray]
    ) -> dict[str, Scaling]:
        """Each standardized variable's source, centre and scale, over the rows that are used."""
        scalings = {new: s for new, s in self.requests.items() if s.source in names}
        if not scalings:
            return {}
        sources = [scaling.source for scaling in scalings.values()]
        moments = Moments.empty(len(sources))
        low, high = np.full(len(sources), np.inf), np.full(len(sources), -np.inf)
        for chunk in dataset.chunks(names):
            counts = usage(chunk)
            values = chunk[sources].to_numpy()[counts > 0]
            moments += Moments.of(Block(values, freq=counts[counts > 0]))
            low = np.minimum(low, values.min(axis=0, initial=np.inf))
            high = np.maximum(high, values.max(axis=0, initial=-np.inf))
        if not moments.n:
            raise NoRowsError
        ways = {
            "range": ((high + low) / 2, (high - low) / 2),
            "moments": (moments.mean, moments.std),
        }
        measured = {}
        for index, (new, scaling) in enumerate(scalings.items()):
            centre, scale = (float(values[index]) for values in ways[scaling.method])
            scale = scale if "scale" in scaling.kind and scale > 0 else 1.0
            centre = centre if "center" in scaling.kind else 0.0
            measured[new] = Scaling(scaling.source, centre, scale)
        return measured


def _terms(names: Sequence[str], options: Options) -> Iterator[tuple[str, ...]]:
    for degree in range(1, options["degree"] + 1):
        yield from combinations_with_replacement(names, degree)
