"""A model in all those BY groups that need no care of their own, as arrays."""

from typing import TYPE_CHECKING, ClassVar

import numpy as np

from procreg.data.dataset import Variable
from procreg.engine.least_squares.fit import LeastSquaresFit
from procreg.procs.reg.inputs import RegressionData
from procreg.procs.reg.model import RegressionModel
from procreg.record import record

if TYPE_CHECKING:
    from procreg.engine.selection.stepwise_batch import PathBatch


@record(eq=False)
class BatchFit:
    """One response in the BY groups `groups`, with what tables read of a `ResponseFit`."""

    restriction: ClassVar[None] = None
    model: RegressionModel
    data: RegressionData
    response: Variable
    groups: np.ndarray
    fit: LeastSquaresFit
    full_mse: np.ndarray  # of the model with every candidate
    present: np.ndarray | bool = True  # groups by parameters: those of each final model

    @property
    def parameters(self) -> list[Variable]:
        return self.model.parameters()


def select_together(
    model: RegressionModel, data: RegressionData, x: list[int], ys: list[int]
) -> "list[PathBatch]":
    """A batch for each response, or none if the selection is not of a kind that has them."""
    options = model.options
    is_plain = model.groups is None and options["details"] != "all"
    if data.batch is None or not (is_plain and model.method in ("forward", "backward", "stepwise")):
        return []
    from procreg.engine.selection.step_limits import StepLimits
    from procreg.engine.selection.stepwise_batch import repays_batch, select_batch

    if not repays_batch(len(data), len(x)):
        return []
    controls = {name: options[name] for name in ("slentry", "slstay", "include", "maxstep")}
    limits = StepLimits.of(model.method, len(x), len(x), start=options["start"] or 0, **controls)
    settings = model.intercept, options["singular"], limits
    return [select_batch(data.batch.moments.select([*x, y]), *settings) for y in ys]
