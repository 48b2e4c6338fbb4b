"""What the kernel works on. `walk` makes it, as arrays for numba or as nested lists for Python."""

from typing import Any, NamedTuple, TypeAlias

Vector: TypeAlias = Any
Matrix: TypeAlias = Any
Matrices: TypeAlias = Any


class Stack(NamedTuple):
    """The path from a subtree's root to the current node. Each field is indexed by level first.

    `cov` and `inv` are indexed by the level's `slot` instead. A node with no "out" branch leaves
    its slot to its child, which spares the copying and much fresh memory.
    """

    cov: Matrices
    inv: Matrices
    slot: Vector
    cross: Matrix
    coef: Matrix
    ids: Matrix  # the free variables; just past them, the one that the next level has fixed
    free: Vector  # how many are free
    reach: Vector  # the most free variables that a winner could add
    sse: Vector  # with the fixed variables alone
    floor: Vector  # with every free variable too
    part: Vector  # of the whole search, roughly
    needed: Vector  # how many of the last free variables are known to be in every winner
    began: Vector  # the tally of work when the "in" branch was entered
    guide: Vector  # which saved solution of the relaxation is nearest
    price: Vector  # of a variable, in that solution
    margin: Vector  # the room that its diagonal left for not converging
    gap: Vector  # how many such prices the node's bound is short of ruling it out, or 0
    promising: Vector  # whether that solution bounded its node better than the quick bound


class SizeBounds(NamedTuple):
    """`table.Cuts` widened by `slack`, and what the kernel needs to tighten them as it goes."""

    high: Vector
    low: Vector
    last: Matrix
    scores: Matrix  # the lowest met in each pool, as a heap with the worst first
    pool: Vector
    scale: Vector
    offset: Vector


class WalkSetting(NamedTuple):
    size: int  # variables fixed at the root
    invertible: bool  # if not, `inv` is unused and variables are taken in the order given
    slack: float  # the most that rounding can move an SSE
    singular: float
    zero: float
    widest_relaxed: int  # the most free variables of a node that may be relaxed
    eager: bool  # whether to relax a node before its subtree has proved large
    patience: int  # work to be done before any node is relaxed


class Scratch(NamedTuple):
    root: Vector  # flags of the variables fixed at the root
    marks: Vector
    cost: Vector
    weight: Vector
    gain: Vector  # the least that leaving out each free variable adds to the node's bound
    rising: Vector  # the running sums of the gains, from the smallest up
    proposed: Matrix  # flags of each subset that may be a winner
    proposed_sse: Vector
    tally: Vector  # indexed by the names below


DOUBT, LEVEL, NODES, PROPOSED, RETURNING, WORK = range(6)
FIXED, FREE = 1, 2  # marks of a variable


class Relaxation(NamedTuple):
    """Room for `relaxation`. Its vectors are indexed like the free variables of the node."""

    solution: Matrix  # rows: the slopes b, the columns of V, EIGENVECTOR and DIAGONAL
    saved: Matrices  # zeros, then a solution for each level, indexed by the variables' ids
    noise: Matrix
    factor: Matrix  # of R
    diagonal: Vector  # a d that is not yet proved
    even: Vector  # a d that favours no variable
    residual: Vector  # cross - cov b
    sums: Vector


EIGENVECTOR = 8  # the row of the power iteration; the rows before it are read four at a time
DIAGONAL = 9  # the row of d
