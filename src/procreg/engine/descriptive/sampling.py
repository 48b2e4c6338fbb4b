"""Many equal-probability samples at once.

Sample i takes `sizes[i]` of its `units[i]`. The units of all the samples are numbered on in turn,
and each method gives the numbers that it selects, in order, as often as it selects them.
`uniforms` holds each sample's random numbers in turn.
"""

import numpy as np

from procreg.engine.arrays import Floats, Ints


def first_numbers(units: Ints) -> Ints:
    return np.cumsum(units) - units


def without_replacement(units: Ints, sizes: Ints, uniforms: Floats) -> Ints:
    """Floyd's algorithm, with a random number for each selected unit.

    Each draw reaches one unit further than the last, and takes that unit if its pick is taken.
    """
    draws = np.arange(len(uniforms))
    starts = np.repeat(first_numbers(units), sizes)
    reaches = draws + np.repeat(units - np.cumsum(sizes) + 1, sizes)
    picks = starts + (uniforms * reaches).astype(np.intp)
    lasts = starts + reaches - 1
    order = np.argsort(picks)
    is_taken = np.ones(len(picks), bool)
    is_taken.put(np.minimum.reduceat(order, run_starts(picks[order])), False)
    # A pick is also taken if it was the last unit of an earlier draw whose own pick was.
    earlier: Ints = np.subtract(draws, lasts - picks)
    waiting = np.flatnonzero(~is_taken & (earlier >= np.repeat(first_numbers(sizes), sizes)))
    while (found := is_taken[earlier[waiting]]).any():
        is_taken[waiting[found]] = True
        waiting = waiting[~found]
    return np.sort(np.where(is_taken, lasts, picks))


def with_replacement(units: Ints, sizes: Ints, uniforms: Floats) -> Ints:
    picks = (uniforms * np.repeat(units, sizes)).astype(np.intp)
    picks += np.repeat(first_numbers(units), sizes)
    picks.sort()
    return picks


def systematic(units: Ints, shares: Floats, uniforms: Floats) -> Ints:
    """Units at an interval that may be fractional. A share above 0 takes one random number."""
    samples = zip(
        *(a[shares > 0].tolist() for a in (first_numbers(units), units, shares)), strict=True
    )
    picks = [np.zeros(0, np.intp)]
    for (first, count, share), start in zip(samples, uniforms.tolist(), strict=True):
        interval = 1 / share
        places = np.arange(start, count / interval) * interval
        picks.append(first + np.minimum(places.astype(np.intp), count - 1))
    return np.concatenate(picks)


def run_starts(ordered: Ints) -> Ints:
    """Where each run of equal numbers starts."""
    begins = np.ones(len(ordered), bool)
    np.not_equal(ordered[1:], ordered[:-1], out=begins[1:])
    return np.flatnonzero(begins)
