"""The DATA step's functions, formats and informats beside pandas and scipy."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

import procreg
from benchmarks.harness import Bench, Result, clock, row

Frame = pd.DataFrame
Cases = dict[str, Callable[[Frame], Any]]  # by the expression in SAS
_DAY_ZERO = pd.Timestamp("1960-01-01")
_FORMATS = """proc format;
    value size low-<10='small' 10-<30='middle' 30-high='large';
    value $side 'north'='N' 'south'='S' other='?'; run;"""


def _sample(rows: int) -> Frame:
    """Nearly every `name` and `digits` differs, where `side` and `day` repeat."""
    random = np.random.default_rng(3)
    x, y = random.lognormal(3, 1, (2, rows))
    side = pd.Series(random.choice(["north", "south", "east", "west"], rows))
    day = random.integers(15_000, 24_000, rows).astype(float)
    number = pd.Series(random.integers(0, 10**7, rows)).astype(str)
    d = Frame({"x": x, "y": y, "day": day, "side": side, "name": side + " Road-" + number})
    return d.assign(digits=d.x.round(4).astype(str), iso=_dates(d).dt.strftime("%Y-%m-%d"))


def _dates(d: Frame) -> pd.Series:
    return pd.Series(_DAY_ZERO.to_datetime64().astype("M8[D]") + d.day.to_numpy(int))


def _side_by_side(cases: Cases, bench: Bench) -> Iterator[Result]:
    d = _sample(bench.size(1_000_000, 5000))
    with procreg.Session() as session:
        session.df2sd(d, "d")
        session.run(_FORMATS)
        for expression, by_hand in cases.items():
            step = f"data out; set d; z = {expression}; run;"
            seconds = clock(lambda step=step: session.run(step).status, patience=1).seconds
            theirs = clock(lambda work=by_hand: work(d), patience=1)
            ours = session.sd2df("out")["z"]
            if ours.dtype == float:
                agree = np.allclose(ours, theirs.answer, rtol=1e-7)
            else:
                agree = ours.tolist() == list(theirs.answer)
            yield Result(expression, "pandas", seconds, theirs, agree)


_TEXT: Cases = {
    "upcase(name)": lambda d: d.name.str.upper(),
    "upcase(side)": lambda d: d.side.str.upper(),
    "propcase(name)": lambda d: d.name.str.title(),
    "strip(name)": lambda d: d.name.str.strip(),
    "length(name)": lambda d: d.name.str.len(),
    "substr(name, 3, 9)": lambda d: d.name.str[2:11],
    "scan(name, 2)": lambda d: d.name.str.split("[ -]").str[1],
    "index(name, '12')": lambda d: d.name.str.find("12") + 1,
    "find(name, 'ROAD', 'i')": lambda d: d.name.str.upper().str.find("ROAD") + 1,
    "tranwrd(name, 'Road', 'Rd')": lambda d: d.name.str.replace("Road", "Rd"),
    "compress(name, , 'kd')": lambda d: d.name.str.replace(r"\D", "", regex=True),
    "catx('/', side, name)": lambda d: d.side + "/" + d.name,
    "trim(name) || side": lambda d: d.name + d.side,
    "(name =: 'no')": lambda d: d.name.str.startswith("no"),
}


@row("text", "Character functions, 1,000,000 rows", {"pandas": 0.5})
def text(bench: Bench) -> Iterator[Result]:
    return _side_by_side(_TEXT, bench)


_CONVERSIONS: Cases = {
    "put(x, 10.2)": lambda d: d.x.map("{:10.2f}".format),
    "put(x, comma12.2)": lambda d: d.x.map("{:12,.2f}".format),
    "put(day, z8.)": lambda d: d.day.astype(int).astype(str).str.zfill(8),
    "put(day, yymmdd10.)": lambda d: _dates(d).dt.strftime("%Y-%m-%d"),
    "put(x, size.)": lambda d: pd.cut(
        d.x, [0, 10, 30, np.inf], right=False, labels=["small", "middle", "large"]
    ).astype(str),
    "put(side, $side.)": lambda d: d.side.map({"north": "N", "south": "S"}).fillna("?"),
    "input(digits, best12.)": lambda d: d.digits.astype(float),
    "input(iso, yymmdd10.)": lambda d: (pd.to_datetime(d.iso) - _DAY_ZERO).dt.days,
}


@row("conversions", "PUT and INPUT with formats, 1,000,000 rows", {"pandas": 1})
def conversions(bench: Bench) -> Iterator[Result]:
    return _side_by_side(_CONVERSIONS, bench)


_NUMERIC: Cases = {
    "year(day)": lambda d: _dates(d).dt.year,
    "intnx('month', day, 1)": lambda d: ((_dates(d) + pd.offsets.MonthBegin()) - _DAY_ZERO).dt.days,
    "intck('week', 0, day)": lambda d: (d.day + 5) // 7,
    "mod(x, 7)": lambda d: d.x % 7,
    "mean(x, y, day)": lambda d: d[["x", "y", "day"]].mean(axis=1),
    "median(x, y, day)": lambda d: d[["x", "y", "day"]].median(axis=1),
    "std(x, y, day)": lambda d: d[["x", "y", "day"]].std(axis=1),
    "max(x, y)": lambda d: np.fmax(d.x, d.y),
    "ifn(x > y, x, 0)": lambda d: d.x.where(d.x > d.y, 0),
    "probt(x / 20, 9)": lambda d: special.stdtr(9, d.x / 20),
    "cdf('normal', x, 20, 30)": lambda d: special.ndtr((d.x - 20) / 30),
    "quantile('normal', x / (1 + x))": lambda d: special.ndtri(d.x / (1 + d.x)),
}


@row("numeric", "Functions of dates, rows and distributions, 1,000,000 rows", {"pandas": 0.5})
def numeric(bench: Bench) -> Iterator[Result]:
    return _side_by_side(_NUMERIC, bench)
