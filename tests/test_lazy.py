import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from procreg.lazy import LazyList


class Squares(LazyList):
    def __init__(self, count):
        self.count, self.made = count, []

    def __len__(self):
        return self.count

    def item(self, index):
        self.made.append(index)
        return index**2


@settings(max_examples=50, derandomize=True)
@given(st.integers(0, 8), st.slices(10), st.integers(-10, 10))
def test_it_reads_as_the_list_of_its_items(count, part, index):
    lazy, plain = Squares(count), [n**2 for n in range(count)]
    assert lazy[part] == plain[part]
    assert lazy == plain
    assert list(reversed(lazy)) == plain[::-1]
    if -count <= index < count:
        assert lazy[index] == plain[index]
    else:
        with pytest.raises(IndexError):
            lazy[index]


def test_an_item_is_made_without_the_others():
    lazy = Squares(1000)
    assert lazy[-1] == 999**2
    assert lazy.made == [999]
