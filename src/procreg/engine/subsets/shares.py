"""The quick bound, which every node gets.

Leaving out the set D costs max(2 u'coef - u'inv u) over vectors u that are 0 outside D. If u
has the signs of coef then, as in Gershgorin's theorem, u'inv u <= sum(u[j]^2 e[j]), where
e[j] = sum(max(w[j] inv[j, r] w[r], 0) for r) / w[j]^2 for any weights w with those signs.
So D costs at least the sum of its shares coef[j]^2 / e[j].
"""

from math import inf

from procreg.engine.subsets.lanes import fill_padding, padded
from procreg.engine.subsets.state import Matrix, Scratch, Vector


def sum_shares(inv: Matrix, coef: Vector, m: int, scratch: Scratch) -> None:
    """Set rising[q] to a lower bound on the cost of leaving out any q free variables."""
    weight, share = scratch.weight, scratch.gain
    for r in range(m):
        weight[r] = coef[r] / inv[r][r]
    fill_padding(weight, m, 0.0)
    for r in range(m):
        row, w, total = inv[r], weight[r], 0.0
        for c in range(padded(m)):
            term = w * row[c] * weight[c]
            total += term if term > 0.0 else 0.0
        share[r] = (coef[r] * w) ** 2 / (total + 1e-300)
    set_running_sums(share, m, scratch.rising)


def set_running_sums(values: Vector, m: int, rising: Vector) -> None:
    """Set rising[q] to the sum of the q smallest values, none of which is negative."""
    fill_padding(values, m, inf)
    for r in range(padded(m)):
        rising[r + 1] = 0.0
    for r in range(m):  # a sort without branches; equal values leave gaps
        rank, mine = 1, values[r]
        for c in range(padded(m)):
            rank += values[c] < mine
        rising[rank] = mine
    rising[0] = step = 0.0
    for q in range(m):
        step = rising[q + 1] if rising[q + 1] > step else step
        rising[q + 1] = rising[q] + step
