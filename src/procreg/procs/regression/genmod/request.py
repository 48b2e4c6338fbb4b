"""What a PROC GENMOD step asks for, checked against its data set."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from procreg.context import Context
from procreg.engine.generalized import families
from procreg.engine.generalized.links import IDENTITY, LOG, LOGIT, Link, PowerLink
from procreg.engine.generalized.newton import StoppingRule
from procreg.errors import SasError
from procreg.procs.base import Step
from procreg.procs.model.generalized.responses import ModelStatement, generalized_spec, only_model
from procreg.procs.model.generalized.subpopulations import aggregate_variables
from procreg.procs.model.spec import ModelSpec
from procreg.procs.regression.genmod.options import CONVERGE, MODEL
from procreg.procs.shared.common import open_input
from procreg.record import record
from procreg.syntax.options import Options

# An estimate that diverges never stops changing. SAS then ends the fit, and calls it converged,
# at about this relative gradient.
_FLAT_LIKELIHOOD = 2e-12


class ResponseDistribution(NamedTuple):
    title: str
    family: type[families.ExponentialFamily]
    link: Link  # by default
    against_zero: Callable[[np.ndarray, float], np.ndarray] | None = None  # what responses must be


DISTRIBUTIONS = {
    "normal": ResponseDistribution("Normal", families.Normal, IDENTITY),
    "binomial": ResponseDistribution("Binomial", families.Binomial, LOGIT),
    "multinomial": ResponseDistribution("Multinomial", families.Binomial, LOGIT),
    "poisson": ResponseDistribution("Poisson", families.Poisson, LOG, np.greater_equal),
    "negbin": ResponseDistribution(
        "Negative Binomial", families.NegativeBinomial, LOG, np.greater_equal
    ),
    "geometric": ResponseDistribution(
        "Geometric", families.NegativeBinomial, LOG, np.greater_equal
    ),
    "gamma": ResponseDistribution("Gamma", families.Gamma, PowerLink(-1), np.greater),
    "igaussian": ResponseDistribution(
        "Inverse Gaussian", families.InverseGaussian, PowerLink(-2), np.greater
    ),
}


def distribution_name(model: ModelStatement) -> str:
    options, has_trials = model.options, bool(model.body.trials)
    link, is_cumulative = options["link"] or (None, False)
    name = options["dist"] or (
        "binomial" if has_trials else "multinomial" if is_cumulative else "normal"
    )
    if has_trials and name != "binomial":
        raise SasError("A response of events/trials needs DIST=BINOMIAL.", options.position("dist"))
    if is_cumulative and name != "multinomial":
        raise SasError("A cumulative link needs DIST=MULTINOMIAL.", options.position("link"))
    if name == "multinomial" and link and link.name not in ("logit", "probit", "cloglog"):
        raise SasError(
            "DIST=MULTINOMIAL takes LINK=CUMLOGIT, CUMPROBIT or CUMCLL.", options.position("link")
        )
    if options["scale"] == 0 and name != "negbin":
        raise SasError("SCALE= must be above 0.", options.position("scale"))
    return str(name)


def _is_possible(
    name: str, against_zero: Callable[[np.ndarray, float], np.ndarray], chunk: pd.DataFrame
) -> np.ndarray:
    return against_zero(chunk[name].to_numpy(), 0.0)


@record
class GenmodRequest:
    step: Step
    model: ModelStatement
    name: str  # of the distribution
    spec: ModelSpec
    context: Context

    @classmethod
    def of(cls, step: Step, context: Context) -> "GenmodRequest":
        model, dataset = only_model(step, MODEL), open_input(step, context)
        name, written = distribution_name(model), model.body.response
        response, bound = (
            dataset.variable(written.text, written.position),
            DISTRIBUTIONS[name].against_zero,
        )
        spec = generalized_spec(
            step,
            model,
            dataset,
            response_order=step.options["rorder"] if name in ("binomial", "multinomial") else None,
            class_order=step.options["order"],
            valid=bound and partial(_is_possible, response.name, bound),
        )
        if written := model.options["id"]:
            spec = replace(spec, ids=[dataset.variable(written.text, written.position)])
        request = cls(step, model, name, spec, context)
        if "aggregate" in model.options and request.aggregate is None:
            text = "Option AGGREGATE has no effect unless the response is binomial or multinomial."
            context.log.note_no_effect(text, model.options.position("aggregate"))
        return request

    @property
    def options(self) -> Options:
        return self.model.options

    @property
    def alpha(self) -> float:
        return float(self.options["alpha"])

    @property
    def distribution(self) -> ResponseDistribution:
        return DISTRIBUTIONS[self.name]

    @property
    def link(self) -> Link:
        return self.options["link"][0] if self.options["link"] else self.distribution.link

    @property
    def rule(self) -> StoppingRule:
        step = self.options["converge"]
        # A likelihood changes with the square of a step, so a tighter CONVERGE= tightens both.
        flat = _FLAT_LIKELIHOOD * min(1.0, step / CONVERGE) ** 2
        return StoppingRule(self.options["maxiter"], flat, next_step=step)

    @cached_property
    def aggregate(self) -> list[str] | None:
        has_levels = self.distribution.family is families.Binomial
        return (
            aggregate_variables(self.options, self.spec, self.spec.dataset) if has_levels else None
        )

    @property
    def dispersion_source(self) -> str | None:
        """ "deviance" or "pearson", if one of them is to estimate the dispersion."""
        options = self.options
        if isinstance(options["scale"], str):
            return options["scale"]
        return "deviance" if options["dscale"] else "pearson" if options["pscale"] else None

    @property
    def written_scale(self) -> float:
        return self.options["scale"] if isinstance(self.options["scale"], float) else 1.0

    @property
    def held_scale(self) -> float | None:
        """The value of a family's own scale while the other parameters are fitted; None if it is
        estimated with them.
        """
        if self.name == "geometric":
            return 1.0
        if self.dispersion_source and self.name != "negbin":
            return 1.0
        return self.written_scale if self.options["noscale"] else None
