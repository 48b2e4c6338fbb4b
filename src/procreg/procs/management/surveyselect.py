"""PROC SURVEYSELECT: equal-probability samples, within strata and in replicates."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from procreg.context import Context
from procreg.data.dataset import Dataset, Variable
from procreg.data.formats.numbers import best
from procreg.data.functions.streams import (
    MODULUS,
    Streams,
    UniformStream,
    lehmer_stream,
    starting_seed,
)
from procreg.engine.arrays import Flags, Floats, Ints
from procreg.engine.descriptive import sampling
from procreg.errors import SasError, unsupported
from procreg.output.tables import Column, Table
from procreg.procs.base import Procedure, Step, always_writing
from procreg.procs.shared.common import DATA, ID, INPUT_STATEMENTS, listed_variables, open_input
from procreg.procs.shared.emitting import emit
from procreg.procs.shared.groups import Grouping, read_by_rows
from procreg.record import record
from procreg.syntax.attributes import parse_by
from procreg.syntax.datasets import OUTPUT_DATASET
from procreg.syntax.items import Cursor
from procreg.syntax.kinds import NAME, Choice, Number, Reader, read_numbers
from procreg.syntax.options import Option, Options, OptionTable, flags
from procreg.syntax.statements import StatementSpec

_MOST_ROWS = 100_000_000
_METHODS = {
    "srs": "Simple Random Sampling",
    "urs": "Unrestricted Random Sampling",
    "sys": "Systematic Random Sampling",
}
_OTHER_METHODS = (
    "seq|chromy bernoulli poisson balbootstrap|balboot pps pps_wr pps_sys pps_seq "
    "pps_brewer|brewer pps_murthy|murthy pps_sampford|sampford seq_poisson"
)


def _amounts(cursor: Cursor) -> list[float]:
    if cursor.sees("word"):
        raise unsupported("A data set of sample sizes or rates", cursor.position)
    return read_numbers(cursor)


_AMOUNTS = Reader("number, or one for each stratum", _amounts)
OPTIONS = OptionTable(
    DATA,
    Option("out", OUTPUT_DATASET),
    Option("method", Choice(" ".join(_METHODS), _OTHER_METHODS), "srs", aliases=("m",)),
    Option("sampsize", _AMOUNTS, aliases=("n",)),
    Option("samprate", _AMOUNTS, aliases=("rate",)),
    Option("seed", Number(-MODULUS, MODULUS - 1), 0),
    Option(
        "reps",
        Number(1, whole=True),
        1,
        aliases=("rep",),
        arguments=OptionTable(Option("repname", NAME, "Replicate")),
    ),
    Option("stratumseed", Choice("none restore"), "none"),
    *flags("outall outhits stats selectall noprint ranuni"),
    unsupported="groups nmin nmax certsize minsize maxsize jtprobs outseed outsize outsort sort "
    "outrandom outorder seedoffset roundn",
)
_STRATA = StatementSpec(
    "strata",
    parse_by,
    OptionTable(
        unsupported=("alloc allocmin alpha cost margin nosample stats var allocate costs nosamp")
    ),
    aliases=("stratum",),
)


@record
class _Selection:
    """The rows to write and how often each was selected, by stratum and then by replicate."""

    rows: Ints
    hits: Ints
    lengths: Ints  # the rows of each replicate in each stratum
    shares: Floats  # of each stratum's units
    first_size: int
    total_size: int


def check(step: Step, context: Context) -> None:
    options = step.options
    sizes, rates = options["sampsize"], options["samprate"]
    if bool(sizes) == bool(rates):
        raise SasError("Give either SAMPSIZE= or SAMPRATE=.", step.position)
    if sizes and not all(size >= 0 and float(size).is_integer() for size in sizes):
        raise SasError("SAMPSIZE= takes whole numbers from 0.", options.position("sampsize"))
    if rates and not all(0 <= rate <= 100 for rate in rates):
        message = "SAMPRATE= takes a proportion, or a percentage up to 100."
        raise SasError(message, options.position("samprate"))


def run(step: Step, context: Context) -> None:
    check(step, context)
    options, dataset = step.options, open_input(step, context)
    by = [replace(statement, name="by") for statement in step.all(_STRATA)]
    strata = read_by_rows(replace(step, statements=by), dataset, context)
    if not len(strata.frame):
        raise SasError(f"No observations in data set {dataset.name}.", step.position)
    seed = starting_seed(options["seed"])
    selection = _select(strata, options, seed, context)
    if options["seed"] >= 1 and not _is_known_to_match(selection, options):
        context.log.note(
            "This seed always gives procreg the same sample, but it may differ from SAS's sample."
        )
    kept = listed_variables(step, ID, dataset) or dataset.variables
    saved = context.save(options["out"], _sample(selection, strata, kept, options, context))
    if not options["noprint"]:
        context.output.page(["The SURVEYSELECT Procedure"])
        emit(context.output, "Method", lambda: _method(strata, options))
        emit(
            context.output,
            "Summary",
            lambda: _summary(selection, strata, options, seed, dataset, saved),
        )


def _is_known_to_match(selection: _Selection, options: Options) -> bool:
    """Whether real output of SAS has confirmed this kind of sample."""
    if any(0.5 < share < 1 for share in selection.shares.tolist()):
        return False
    is_simple = options["method"] == "srs" and options["reps"] == 1 and not options["ranuni"]
    return is_simple and (len(selection.shares) == 1 or options["stratumseed"] == "restore")


def _rate(amount: float) -> float:
    return amount / 100 if amount > 1 else amount


def _sizes(strata: Grouping, options: Options, context: Context) -> list[tuple[int, float]]:
    """Each stratum's sample size, and the share of its units that this stands for."""
    name = "sampsize" if options["sampsize"] else "samprate"
    amounts = options[name] * len(strata) if len(options[name]) == 1 else options[name]
    if len(amounts) != len(strata):
        message = f"{name.upper()}= has {len(amounts)} values for {len(strata)} strata."
        raise SasError(message, options.position(name))
    sizes = []
    for stratum, (amount, units) in enumerate(zip(amounts, strata.sizes.tolist(), strict=True)):
        exact = amount if name == "sampsize" else round(_rate(amount) * units, 8)
        if exact > units and options["method"] != "urs":
            by = strata.by(stratum)
            text = (
                f"The sample size, {exact:g}, is greater than the number of sampling units, "
                f"{units}{f', in the stratum {by.line}' if by else ''}."
            )
            if not options["selectall"]:
                raise SasError(text, options.position(name))
            context.log.note(f"{text} All of them are selected.")
            exact = units
        size = math.ceil(exact)
        sizes.append((size, (exact if options["method"] == "sys" else size) / units))
    return sizes


def _select(strata: Grouping, options: Options, seed: int, context: Context) -> _Selection:
    amounts, reps, method = _sizes(strata, options, context), options["reps"], options["method"]
    work = sum(size for size, _ in amounts) + 10 * len(strata)
    if options["outall"]:
        work += len(strata.frame)
    if reps * work > _MOST_ROWS:
        raise SasError(f"A sample may hold at most {_MOST_ROWS:,} rows.")
    sizes, shares = map(np.array, zip(*amounts, strict=True))
    counts = reps * (np.minimum(sizes, 1) if method == "sys" else sizes)
    is_whole = (sizes == strata.sizes) & (method != "urs")
    uniforms = _uniforms(counts, is_whole, seed, options, context)
    units = strata.sizes.repeat(reps)
    if method == "sys":
        picks = sampling.systematic(units, shares.repeat(reps), uniforms)
    else:
        draw = sampling.with_replacement if method == "urs" else sampling.without_replacement
        picks = draw(units, sizes.repeat(reps), uniforms)
    numbers, hits = _written(picks, units.sum(), options)
    firsts = sampling.first_numbers(units)
    lengths = np.diff(np.searchsorted(numbers, np.append(firsts, units.sum())))
    rows = numbers + np.repeat(strata.bounds[:-1].repeat(reps) - firsts, lengths)
    first_size = int(np.searchsorted(picks, units[0]))
    return _Selection(rows, hits, lengths, shares, first_size, len(picks))


def _uniforms(
    counts: Ints, is_whole: Flags, seed: int, options: Options, context: Context
) -> Floats:
    """`counts` random numbers for each stratum."""

    def stream(seed: int) -> UniformStream:
        streams = Streams(context.log.note)
        streams.seed_twister(seed)
        return lehmer_stream(seed) if options["ranuni"] else streams.uniforms

    uniforms = stream(seed)
    if options["stratumseed"] != "restore":
        return uniforms.take(counts.sum())
    seeds, parts = stream(seed), []
    for stratum, count in enumerate(counts.tolist()):
        if stratum and not is_whole[stratum]:
            uniforms = stream(max(int(seeds.next() * MODULUS), 1))
        parts.append(uniforms.take(count))
    return np.concatenate(parts)


def _written(picks: Ints, units: int, options: Options) -> tuple[Ints, Ints]:
    """The number of the unit in each row of the output, and how often it was selected."""
    if options["outall"]:
        numbers, hits = np.arange(units), np.bincount(picks, minlength=units)
    else:
        starts = sampling.run_starts(picks)
        numbers, hits = picks[starts], np.diff(starts, append=len(picks))
    if not options["outhits"]:
        return numbers, hits
    places = np.arange(len(hits)).repeat(np.maximum(hits, 1))
    return numbers[places], hits[places]


def _sample(
    selection: _Selection,
    strata: Grouping,
    kept: Sequence[Variable],
    options: Options,
    context: Context,
) -> Dataset:
    rows, hits, lengths, reps = selection.rows, selection.hits, selection.lengths, options["reps"]
    before: list[tuple[Variable, Any]] = []
    after: list[tuple[Variable, Any]] = []
    if "reps" in options:
        replicate = Variable(options.arguments("reps")["repname"], label="Sample Replicate Number")
        before.append((replicate, np.tile(np.arange(1.0, reps + 1), len(strata)).repeat(lengths)))
    if options["outall"]:
        before.append((Variable("Selected", label="Selection Indicator"), hits > 0))
    if replacing := options["method"] == "urs":
        after.append((Variable("NumberHits", label="Number of Selections"), hits))
    if options["stats"] or strata.values:
        chance = Variable("SelectionProb", label="Probability of Selection")
        expected = Variable("ExpectedHits", label="Expected Number of Selections")
        share = selection.shares.repeat(reps).repeat(lengths)
        weight = np.divide(1, share, out=np.zeros(len(share)), where=hits > 0)
        after.append((expected if replacing else chance, np.where(hits > 0, share, 0.0)))
        after.append((Variable("SamplingWeight", label="Sampling Weight"), weight))
    made = {variable.name.upper() for variable, _ in before + after}
    keys = [variable for variable, _ in strata.values]

    def taken(variables: Sequence[Variable]) -> list[tuple[Variable, Any]]:
        for variable in variables:
            if variable.name.upper() in made:
                context.log.warning(f"Variable {variable.name} of the input data is replaced.")
        copied = (v for v in variables if v.name.upper() not in made)
        return [(v, strata.frame[v.name].array.take(rows)) for v in copied]

    others = [variable for variable in dict.fromkeys(kept) if variable not in keys]
    return Dataset.from_columns(taken(keys) + before + taken(others) + after)


def _method(strata: Grouping, options: Options) -> Table:
    names = [variable.name for variable, _ in strata.values]
    strata_label = "Strata Variables" if len(names) > 1 else "Strata Variable"
    labels = ["Selection Method", strata_label, *[""] * len(names)]
    texts = [_METHODS[options["method"]], *names]
    columns = [
        Column("Label1", "", labels[: len(texts)], align="left"),
        Column("cValue1", "", texts, align="left"),
    ]
    return Table("Method", columns)


def _summary(
    selection: _Selection,
    strata: Grouping,
    options: Options,
    seed: int,
    source: Dataset,
    saved: Dataset,
) -> Table:
    facts: dict[str, Any] = {"Input Data Set": source.name.rpartition(".")[2]}
    facts["Random Number Seed"] = seed
    prefix = "Stratum " if strata.values else ""
    if options["samprate"] and len(options["samprate"]) == 1:
        facts[f"{prefix}Sampling Rate"] = _rate(options["samprate"][0])
    if not strata.values:
        share, is_urs = selection.shares.item(0), options["method"] == "urs"
        facts["Sample Size"] = selection.first_size
        facts["Expected Number of Hits" if is_urs else "Selection Probability"] = share
        facts["Sampling Weight"] = 1 / share if share else math.nan
    else:
        if options["sampsize"] and len(options["sampsize"]) == 1:
            facts["Stratum Sample Size"] = options["sampsize"][0]
        facts["Number of Strata"] = len(strata)
    if "reps" in options:
        facts["Number of Replicates"] = options["reps"]
    if strata.values or "reps" in options:
        facts["Total Sample Size"] = selection.total_size
    facts["Output Data Set"] = saved.name.rpartition(".")[2]
    texts = [
        fact if isinstance(fact, str) else best(float(fact), 8 if fact % 1 else 12)
        for fact in facts.values()
    ]
    values = [math.nan if isinstance(fact, str) else float(fact) for fact in facts.values()]
    columns = [
        Column("Label1", "", list(facts), align="left"),
        Column("cValue1", "", texts),
        Column("nValue1", None, values),
    ]
    return Table("Summary", columns)


PROCEDURE = Procedure(
    "surveyselect",
    OPTIONS,
    (_STRATA, ID, *INPUT_STATEMENTS),
    run,
    unsupported="control size samplingunit cluster freq",
    check=check,
    dataflow=always_writing,
)
