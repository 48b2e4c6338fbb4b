"""PROC SURVEYSELECT: equal-probability samples, within strata and in replicates."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from procreg.context import Context
from procreg.data.dataset import Dataset, Variable
from procreg.data.formats.numbers import best
from procreg.data.functions.streams import MODULUS, Streams, starting_seed
from procreg.engine.arrays import Ints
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
class _StratumSample:
    """One replicate in one stratum: the rows to write, and how often each was selected."""

    replicate: int
    rows: Ints
    hits: Ints
    size: int
    share: float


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
    draws = _select(strata, options, seed, context)
    if options["seed"] >= 1 and not _is_known_to_match(draws, options):
        context.log.note(
            "This seed always gives procreg the same sample, but it may differ from SAS's sample."
        )
    kept = listed_variables(step, ID, dataset) or dataset.variables
    saved = context.save(options["out"], _sample(draws, strata, kept, options, context))
    if not options["noprint"]:
        context.output.page(["The SURVEYSELECT Procedure"])
        emit(context.output, "Method", lambda: _method(strata, options))
        emit(
            context.output,
            "Summary",
            lambda: _summary(draws, strata, options, seed, dataset, saved),
        )


def _is_known_to_match(draws: Sequence[_StratumSample], options: Options) -> bool:
    """Whether real output of SAS has confirmed this kind of sample."""
    if any(0.5 < draw.share < 1 for draw in draws):
        return False
    is_simple = options["method"] == "srs" and options["reps"] == 1 and not options["ranuni"]
    return is_simple and (len(draws) == 1 or options["stratumseed"] == "restore")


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


def _select(
    strata: Grouping, options: Options, seed: int, context: Context
) -> list[_StratumSample]:
    sizes = _sizes(strata, options, context)
    work = sum(size for size, _ in sizes) + 10 * len(strata)
    if options["outall"]:
        work += len(strata.frame)
    if options["reps"] * work > _MOST_ROWS:
        raise SasError(f"A sample may hold at most {_MOST_ROWS:,} rows.")
    uniform, seeds = _stream(seed, options, context), _stream(seed, options, context)
    draws = []
    for stratum, (size, share) in enumerate(sizes):
        units = int(strata.sizes[stratum])
        is_whole = size == units and options["method"] != "urs"
        if stratum and options["stratumseed"] == "restore" and not is_whole:
            uniform = _stream(max(int(seeds() * MODULUS), 1), options, context)
        for replicate in range(1, options["reps"] + 1):
            if options["method"] == "urs":
                hits = sampling.with_replacement(units, size, uniform)
            elif options["method"] == "sys" and size:
                hits = sampling.systematic(units, 1 / share, uniform)
            else:
                hits = sampling.without_replacement(units, size, uniform)
            copies = hits if options["outhits"] else np.minimum(hits, 1)
            rows = np.repeat(np.arange(units), np.maximum(copies, options["outall"]))
            first = strata.bounds[stratum]
            draws.append(_StratumSample(replicate, first + rows, hits[rows], hits.sum(), share))
    return draws


def _stream(seed: int, options: Options, context: Context) -> sampling.Uniform:
    streams = Streams(context.log.note)
    streams.seed_twister(seed)
    return streams.start_lehmer(seed) if options["ranuni"] else streams.uniform


def _sample(
    draws: Sequence[_StratumSample],
    strata: Grouping,
    kept: Sequence[Variable],
    options: Options,
    context: Context,
) -> Dataset:
    rows, hits = (np.concatenate([getattr(d, name) for d in draws]) for name in ("rows", "hits"))
    lengths = [len(draw.rows) for draw in draws]
    share = np.repeat([draw.share for draw in draws], lengths)
    before: list[tuple[Variable, Any]] = []
    after: list[tuple[Variable, Any]] = []
    if "reps" in options:
        replicate = Variable(options.arguments("reps")["repname"], label="Sample Replicate Number")
        before.append((replicate, np.repeat([draw.replicate for draw in draws], lengths)))
    if options["outall"]:
        before.append((Variable("Selected", label="Selection Indicator"), hits > 0))
    if replacing := options["method"] == "urs":
        after.append((Variable("NumberHits", label="Number of Selections"), hits))
    if options["stats"] or strata.values:
        chance = Variable("SelectionProb", label="Probability of Selection")
        expected = Variable("ExpectedHits", label="Expected Number of Selections")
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
    draws: Sequence[_StratumSample],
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
        share, is_urs = draws[0].share, options["method"] == "urs"
        facts["Sample Size"] = draws[0].size
        facts["Expected Number of Hits" if is_urs else "Selection Probability"] = share
        facts["Sampling Weight"] = 1 / share if share else math.nan
    else:
        if options["sampsize"] and len(options["sampsize"]) == 1:
            facts["Stratum Sample Size"] = options["sampsize"][0]
        facts["Number of Strata"] = len(strata)
    if "reps" in options:
        facts["Number of Replicates"] = options["reps"]
    if strata.values or "reps" in options:
        facts["Total Sample Size"] = sum(draw.size for draw in draws)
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
