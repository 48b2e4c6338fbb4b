"""The centre of a block's rows, and the rows about it."""

import numpy as np

from procreg.engine.arrays import Floats, each
from procreg.engine.least_squares.blocks import Block
from procreg.engine.least_squares.extended import two_sum


def centre(piece: Block, mass: Floats | None) -> Floats:
    """The mean, taken about the first row so that a constant column's is exact."""
    if mass is None and len(piece) >= 256:
        # The mean of every kth row is within sqrt(k) standard deviations, which is near enough.
        piece = piece.take(slice(None, None, 8))
    first = first_row(piece)
    return first + piece.shifted(first) @ _shares(piece, mass)


@np.errstate(invalid="ignore", over="ignore")
def centred_rows(block: Block, mass: Floats | None) -> tuple[Floats, Floats, Floats]:
    """The mean, its rounding error, and one row fewer with the corrected crossproducts of all."""
    shares = _shares(block, mass)
    shift = first_row(block) if mass is None else centre(block, mass)
    data = block.shifted(shift).T
    offset = shares @ data
    # The reflection that takes the intercept's column to the first row centres all the others.
    cosine = np.sqrt(shares[0])
    data -= (offset + cosine * data[0]) / (1 + cosine)
    if mass is not None:
        data *= each(np.sqrt(mass))
    return (*two_sum(shift, offset), data[1:])


def first_row(piece: Block) -> Floats:
    if isinstance(piece.columns, np.ndarray):
        return piece.columns[0].astype(float)
    return piece.take(slice(1)).shifted(np.zeros(piece.width))[:, 0]


def _shares(piece: Block, mass: Floats | None) -> Floats:
    return np.full(len(piece), 1 / len(piece)) if mass is None else mass / mass.sum()
