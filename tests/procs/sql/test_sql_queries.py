"""Where SAS's SQL is its own: missing values, padding, remerging and row order."""

import sys

import numpy as np
import pandas as pd
import pytest

from procreg.procs.sql import relations

QUERIES = {
    "select x from a where x < 15": [(10,), (None,)],
    "select x from a where x = . or s is missing": [(30,), (None,)],
    "select k from a where x is not null and 15 <= x < 25": [(1,)],
    "select k from a where x between 25 and 15": [(1,)],
    "select s from a where s like 'a%' and s ? 'b'": [("ab",)],
    "select s from a where s eqt 'abc'": [("a",), ("ab",)],
    "select s || '|', trim(s) || '|' from a where s = 'a  '": [("a       |", "a|")],
    "select x / 0, 7 / 2, sum(x, k), max(x, k) from a where k = 1": [(None, 3.5, 21, 20)],
    "select upper(s), substring(s from 2 for 1) from a where x = .": [("AB", "b")],
    "select x + 1 as z, calculated z * 2 from a where calculated z = 11": [(11, 22)],
    "select case when x > 15 then 'high' when x > 0 then 'low' end from a": [
        ("low",), ("high",), ("high",), ("",),
    ],
    "select case k when 2 then s else null end, coalesce(s, 'none') from a": [
        ("b", "b"), ("", "a"), ("", "none"), ("ab", "ab"),
    ],
    "select s length=1 from a where k = 2": [("b",), ("a",)],
    "select k from a order by k desc": [(2,), (2,), (1,), (None,)],
    "select -x as x from a order by x": [(None,), (-30,), (-20,), (-10,)],
    "select distinct k from a": [(None,), (1,), (2,)],
    "select monotonic(), x from a where k = 2 order by 2": [(2, None), (1, 10)],
    "select x from a where monotonic() between 2 and 3": [(20,), (30,)],
    "select k, count(*), n(x), nmiss(x), min(s) from a group by k": [
        (None, 1, 1, 0, ""), (1, 1, 1, 0, "a"), (2, 2, 1, 1, "ab"),
    ],
    "select count(*), sum(x), max(s), count(distinct k) from a where 0": [(0, None, "", 0)],
    "select k, count(*) from a where 0 group by k": [],
    "select std(x), css(x), median(x), range(x), cv(x) from a": [(10, 200, 20, 20, 50)],
    "select x - mean(x) from a": [(-10,), (0,), (10,), (None,)],
    "select s, count(*) from a group by k": [("", 1), ("a", 1), ("b", 2), ("ab", 2)],
    "select s from a having x = max(x) or x = min(x)": [("b",), ("",)],
    "select k > 1 as big, count(*) as n from a group by big having n > 1": [(0, 2), (1, 2)],
    "select k > 1, count(*) from a group by K > 1": [(0, 2), (1, 2)],
    "select k, sum(x) + 5 as x from a group by k having x > 20 and sum(x) < 25": [(1, 25)],
    "select k from a(where=(s in ('a','b'))) left join b(drop=k) on 0": [(2,), (1,)],
    "select k from a group by k": [(None,), (1,), (2,), (2,)],
    "select x, y from a, b where a.k = b.k": [(10, 5), (None, 5), (30, 6)],
    "select x, y from a left join b on a.k = b.k": [(30, 6), (20, None), (10, 5), (None, 5)],
    "select * from a(keep=k x where=(x < 25 and x > 0)) natural full join b": [
        (None, None, 6), (1, 20, None), (2, 10, 5), (3, None, 7),
    ],
    "select x * 2 as z, y from a join b on calculated z = y * 4": [(20, 5)],
    "select k from b where k not in (select k from a)": [(3,)],
    "select k from b where k > all (select k from a)": [(3,)],
    "select k from b where k < any (select k from a)": [(None,)],
    "select (select count(*) from a where a.k = b.k) from b": [(2,), (1,), (0,)],
    "select y from b where y > (select x from a where 0)": [(5,), (6,), (7,)],
    "select k from a union select k from b": [(None,), (1,), (2,), (3,)],
    "select k from a except all select k from b": [(1,), (2,)],
    "select 9 from b union select k from a intersect select k from b": [(None,), (2,), (9,)],
    "select x, k from a where k = 1 outer union corr select * from b where k = 3": [
        (20, 1, None), (None, 3, 7),
    ],
    "(select x, k from a) intersect corr (select * from b) order by k desc": [(2,), (None,)],
    "select x from a(obs=1) where k = 1": [(20,)],
    "select end, group from a(rename=(k=end x=group)) where group = 20": [(1, 20)],
    "select n from (select count(*) from a) as t (n)": [(4,)],
    "select name, type from dictionary.columns where libname = 'WORK' and memname = 'A'": [
        ("k", "num"), ("x", "num"), ("s", "char"),
    ],
    "select memname, nobs, nvar from sashelp.vtable where libname = 'WORK'": [
        ("A", 4, 3), ("B", 3, 2),
    ],
}  # fmt: skip


@pytest.mark.parametrize("query", QUERIES)
def test_query(rows, query):
    assert rows(query) == QUERIES[query]


def test_special_missing_values_are_distinct_keys(rows):
    before = "create table m (k num); insert into m values (.z) values (.) values (.a) values (.a)"
    assert rows("select count(*) from m group by k", before) == [(1,), (2,), (1,)]
    assert rows("select count(*) from m p, m q where p.k = q.k", before) == [(6,)]


def test_a_random_column_has_one_value_in_every_clause(rows):
    assert len(rows("select k, ranuni(1) as r from a group by k having r = min(r)")) == 3


ERRORS = {
    "select k from a, b": "Ambiguous reference, column k",
    "select z from a": "not found in the contributing tables: z",
    "select x as z from a where z > 1": "write CALCULATED z",
    "select b.x from a, b": "Column x could not be found",
    "select c.x from a": "Unresolved reference to table/correlation name c",
    "select x from a where s = 1": "different data types",
    "select x + s from a": "requires a numeric type",
    "select sum(s) from a": "requires a numeric argument",
    "select x from a where x > avg(x)": "restricted to the SELECT and HAVING",
    "select max(avg(x)) from a": "nested in this way",
    "select (select k from b) from a": "more than one row",
    "select x from a where k in (select * from b)": "more than one column",
    "select s from a union select k from b": "not the same type",
    "select lag(x) from a": "only valid within the DATA step",
    "select calculated z as z from a": "refers to itself",
    "select x from a order by 2": "no column 2",
    "select x from a left join b": "needs an ON clause",
    "select x from a limit 3": "Syntax error",
    "select " + "(select " * 150 + "1" + " from b)" * 150 + " from b": "at most 200",
}


@pytest.mark.parametrize("query", ERRORS, ids=lambda query: query[:50])
def test_an_error_names_its_line_and_replaces_no_table(sql, query):
    result = sql(f"create table b as {query}; %put rc=&sqlrc", check=False)
    assert ERRORS[query] in " ".join(result.log.split())
    assert ":13:" in result.log and "rc=8" in result.log
    assert result.datasets["b"]["y"].tolist() == [5, 6, 7]


def test_an_equality_join_is_never_a_cartesian_product(run):
    keys = pd.DataFrame({"k": np.arange(200_000.0)})
    result = run(
        """proc sql; create table t as select count(*) as n from d p, d q, d r
        where p.k = r.k and r.k + 1 = q.k and exists (select * from d where d.k = 2 * p.k);""",
        d=keys,
    )
    assert result.datasets["t"]["n"].tolist() == [100_000]
    assert "Cartesian" not in result.log


def test_a_join_too_large_for_memory_is_refused_before_it_is_built(run, monkeypatch):
    monkeypatch.setattr(relations, "free_memory", lambda: 10**9)
    same = pd.DataFrame({"k": np.zeros(50_000)})
    result = run("proc sql; select * from d p, d q where p.k = q.k;", check=False, d=same)
    assert "at least 2,500,000,000 rows" in result.log


def test_a_running_total_over_many_outer_rows(run):
    values = np.random.default_rng(1).permutation(700).astype(float)
    query = "select (select sum(q.x) from d q where q.x <= p.x) as total from d p"
    result = run(f"proc sql; create table t as {query};", d=pd.DataFrame({"x": values}))
    assert result.datasets["t"]["total"].tolist() == (values * (values + 1) / 2).tolist()


def test_deep_chains_are_refused_or_run_quickly(sql, rows):
    chain = ", ".join(f"calculated c{n} + 1 as c{n + 1}" for n in range(1500))
    before = sys.getrecursionlimit()
    sys.setrecursionlimit(1000)  # Python's default, which a library may have raised
    try:
        log = sql(f"select 0 as c0, {chain} from a where calculated c1500", check=False).log
    finally:
        sys.setrecursionlimit(before)
    assert "nest too deeply" in log
    views = "".join(f"create view v{n + 1} as select * from v{n};" for n in range(60))
    assert "at most 50 deep" in sql(f"{views} select * from v60", check=False).log
    assert rows("select k from b where " + "(" * 30 + "y" + " between 1 and 5)" * 30) == [(2,)]


def test_rows_gathered_by_threads_are_the_same(monkeypatch):
    monkeypatch.setattr(relations, "_GATHERED_AT_ONCE", 3)
    values, rows = np.arange(10.0), np.arange(40) % 11 - 1
    expected = np.where(rows < 0, np.nan, rows)
    np.testing.assert_array_equal(relations.take(values, rows, padded=True), expected)
