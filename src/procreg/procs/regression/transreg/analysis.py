"""The transformation and the fit of one BY group."""

import re
from dataclasses import replace
from itertools import zip_longest

import numpy as np
from scipy import special

from procreg.data.dataset import Dataset, Variable
from procreg.engine.arrays import EngineError
from procreg.engine.diagnostics import boxcox
from procreg.engine.least_squares.blocks import Block
from procreg.engine.least_squares.sample import Sample
from procreg.errors import SasError, unsupported
from procreg.procs.base import Step
from procreg.procs.model.effects.classes import ClassVariable, NoRowsError
from procreg.procs.model.effects.terms import Effect, effect_variables, resolve_effects
from procreg.procs.model.rows import ModelRows
from procreg.procs.model.spec import ModelSpec, resolve_spec
from procreg.procs.regression.transreg.options import Transform
from procreg.procs.shared import common
from procreg.record import record
from procreg.syntax.options import Options
from procreg.syntax.statements import Statement
from procreg.syntax.variables import Name


@record
class TransformationModel:
    spec: ModelSpec
    transform: Transform
    options: Options

    @classmethod
    def of(cls, step: Step, statement: Statement, dataset: Dataset) -> "TransformationModel":
        transform, others = statement.body
        responses = effect_variables(resolve_effects(transform.effects, dataset, dataset.names))
        if len(responses) != 1:
            raise unsupported("PROC TRANSREG with several dependent variables", statement.position)
        effects, classes = list[Effect](), dict[str, str]()
        for other in others:
            is_class = other.kind == "class"
            written = resolve_effects(other.effects, dataset, dataset.names if is_class else ())
            effects += written
            if is_class:
                classes |= dict.fromkeys(effect_variables(written), other.options["zero"])
        if both := {name for effect in effects for name in effect.continuous} & set(classes):
            raise unsupported(f"{min(both)} under both CLASS and IDENTITY", statement.position)
        response = common.numeric_variables((Name(responses[0], statement.position),), dataset)
        codings = [
            ClassVariable(
                dataset.variable(name),
                "internal",
                param="effect" if zero == "sum" else "reference",
                ref=0 if zero == "first" else -1,
            )
            for name, zero in classes.items()
        ]
        spec = resolve_spec(step, dataset, response)
        return cls(
            replace(spec, effects=list(dict.fromkeys(effects)), classes=codings),
            transform,
            Options(step.options.table, [*step.options.settings, *statement.options.settings]),
        )

    @property
    def response(self) -> Variable:
        return self.spec.responses[0]

    @property
    def is_boxcox(self) -> bool:
        return self.transform.kind == "boxcox"

    @property
    def title(self) -> str:
        return f"{'BoxCox' if self.is_boxcox else 'Identity'}({self.response.name})"


class TransformedFit:
    """`block` holds every row: the design's columns, then the transformed response."""

    def __init__(self, model: TransformationModel, rows: ModelRows) -> None:
        self.model, self.rows, self.design = model, rows, rows.design
        block, used = rows.held.block, rows.held.used
        *columns, y = map(block.column, range(block.width))
        weight, freq = block.weight, block.freq
        if not used.any():
            raise NoRowsError
        if used.sum() < 2:
            raise EngineError("Too few valid observations are found.")
        self.profile: boxcox.Profile | None = None
        self.convenient: int | None = None
        self.power = 1.0
        if model.is_boxcox:
            shifted = Block([y + model.transform.options["parameter"]], weight, freq)
            y = self._choose([column[used] for column in columns], shifted, used)
        self.block = Block([*columns, y], weight, freq)
        self.fit = Sample.of(self.block).fit(range(len(columns)), len(columns))

    def _choose(
        self, regressors: list[np.ndarray], response: Block, used: np.ndarray
    ) -> np.ndarray:
        """Pick the power, and return the transformed response."""
        options, y, name = (
            self.model.transform.options,
            response.column(0),
            self.model.response.name,
        )
        if invalid := int((y[used] <= 0).sum()):
            raise SasError(
                f"{invalid} invalid values were encountered while attempting to transform variable "
                f"{name}. BOXCOX needs positive values; PARAMETER= adds a constant."
            )
        powers = np.unique(np.round(options["lambda"], 12)) + 0.0
        self.profile = profile = boxcox.profile(regressors, response.take(used), powers)
        if not (profile.rmse > 0).any():
            raise SasError(f"The model leaves {name} no error, so no power can be chosen.")
        inside = powers[profile.log_likelihood >= profile.limit(options["alpha"])]
        handy = next((power for power in options["cll"] if power in inside), None)
        self.convenient = None if handy is None else powers.tolist().index(handy)
        self.power = handy if options["convenient"] and handy is not None else powers[profile.best]
        scale = profile.geometric_mean ** (self.power - 1) if options["geometricmean"] else 1.0
        return special.boxcox(np.where(y > 0, y, np.nan), self.power) / scale

    @property
    def labels(self) -> list[str]:
        """Of the design's columns."""
        return [
            f"Class.{name}" if parameter.levels else f"Identity({parameter.effect.name})"
            for parameter, name in zip(self.design.parameters, self.names, strict=True)
        ]

    @property
    def names(self) -> list[str]:
        """Of the design's columns, as variables."""
        return [
            re.sub(
                r"\W",
                "_",
                "".join(map("".join, zip_longest(p.effect.variables, p.levels, fillvalue=""))),
            )
            for p in self.design.parameters
        ]
