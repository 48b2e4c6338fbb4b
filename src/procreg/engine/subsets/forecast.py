"""Estimates the size of a search from a sample of its branches, as Knuth (1975) did for trees."""

import time
from itertools import chain
from math import comb

import numpy as np

from procreg.engine.subsets.slices import SliceResult, as_subtrees, run_slice
from procreg.engine.subsets.table import Cuts
from procreg.engine.subsets.walk import Job, Subtree

_LEAST_UNFINISHED, _SAMPLE_SECONDS = 2, 0.04  # of the branches sampled at each depth
_SUBSETS_PER_SECOND = 10**10  # more than any core can enumerate
_PROBING_SECONDS = 3.0
_GROWTH = 1.2  # of the logarithm of a branch's size with its gap, roughly


def will_outlast(seconds: float, job: Job, root: Subtree, cuts: Cuts, node_rate: float) -> bool:
    """Whether the search looks set to take so long, at so many nodes a second."""
    if _unprunable_subsets(job, cuts) > seconds * _SUBSETS_PER_SECOND:
        return True
    return estimate_nodes(job, root, cuts, enough=seconds * node_rate) >= seconds * node_rate


def estimate_nodes(job: Job, root: Subtree, cuts: Cuts, enough: float) -> float:
    """Stops at `enough`, or after a short time. Most estimates are low: big branches are rare.

    So those that look big are favoured, by priority sampling. A branch's weight is how many it
    stands for.
    """
    deadline = time.thread_time() + _PROBING_SECONDS
    random, branches, weights, nodes = np.random.default_rng(0), [root], np.ones(1), 0.0
    while branches and nodes < enough and time.thread_time() < deadline:
        gaps = np.array([branch.gap for branch in branches])
        gaps[~(np.isfinite(gaps) & job.ranking.is_pooled)] = 0.0
        guesses = np.exp(np.maximum(_GROWTH * (gaps - gaps.max()), -50.0))
        priorities = weights * guesses / (1.0 - random.random(len(branches)))
        order = np.argsort(-priorities)
        sample = _sample(job, [branches[at] for at in order], cuts, deadline)
        chosen, passed_over = np.split(order, [len(sample)])
        threshold = priorities[passed_over].max(initial=0.0)
        weights = np.maximum(weights[chosen], threshold / guesses[chosen])
        nodes += weights @ [result.nodes for result in sample]
        parts = [as_subtrees(result.rest) for result in sample]
        branches, weights = [*chain(*parts)], weights.repeat([*map(len, parts)])
    return nodes


def _sample(job: Job, branches: list[Subtree], cuts: Cuts, deadline: float) -> list[SliceResult]:
    """Step into the first branches: many if they are cheap, else a few that go on."""
    began, results, unfinished = time.thread_time(), [], 0
    for branch in branches:
        results.append(run_slice(job, [branch], cuts, seconds=0.0))
        if results[-1].rest:
            unfinished += 1
        now = time.thread_time()
        if now > deadline or (unfinished >= _LEAST_UNFINISHED and now > began + _SAMPLE_SECONDS):
            break
    return results


def _unprunable_subsets(job: Job, cuts: Cuts) -> int:
    """With far more candidates than rows, nearly every branch can fit perfectly: none is pruned."""
    count = job.problem.count
    if count < 2 * job.problem.df:
        return 0
    return comb(count, int(np.flatnonzero(cuts.high >= 0).max(initial=0)))
