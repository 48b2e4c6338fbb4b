import copy
import pickle
from dataclasses import astuple, dataclass, field, replace

from hypothesis import given
from hypothesis import strategies as st

from procreg.record import record


@record(slots=True)
class Point:
    x: int
    name: str = ""
    note: str = field(default="", compare=False, repr=False)


@record
class Twin:
    x: int
    name: str = ""


@dataclass(frozen=True, slots=True)
class FrozenPoint:
    x: int
    name: str = ""
    note: str = field(default="", compare=False, repr=False)


values = st.tuples(st.integers(0, 1), st.sampled_from("ab"), st.sampled_from("ab"))


@given(values, values)
def test_a_record_compares_hashes_and_prints_as_a_frozen_dataclass(one, other):
    assert (Point(*one) == Point(*other)) == (FrozenPoint(*one) == FrozenPoint(*other))
    assert len({Point(*one), Point(*other)}) == len({FrozenPoint(*one), FrozenPoint(*other)})
    assert f"Frozen{Point(*one)!r}" == repr(FrozenPoint(*one))
    assert Point(*one) != Twin(*one[:2])


@given(values)
def test_a_record_keeps_a_frozen_dataclass_s_pickled_state(fields):
    point = Point(*fields)
    assert point.__getstate__() == FrozenPoint(*fields).__getstate__()
    for same in (pickle.loads(pickle.dumps(point)), copy.deepcopy(point), replace(point)):
        assert astuple(same) == fields
