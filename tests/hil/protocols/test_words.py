import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cranelab.hil.protocols.modbus.words import from_words, to_words

RANGES = {
    "int16": (-(2**15), 2**15 - 1),
    "uint16": (0, 2**16 - 1),
    "int32": (-(2**31), 2**31 - 1),
    "uint32": (0, 2**32 - 1),
}
quick = settings(max_examples=50, deadline=None, derandomize=True)


@pytest.mark.parametrize("kind", RANGES)
@quick
@given(data=st.data(), low_first=st.booleans())
def test_whole_numbers_are_twos_complement(kind, data, low_first):
    value = data.draw(st.integers(*RANGES[kind]))
    words = to_words(value, kind, low_first=low_first)
    high_first = [value >> 16 & 0xFFFF] * kind.endswith("32") + [value & 0xFFFF]
    assert words == (high_first[::-1] if low_first else high_first)
    assert from_words(words, kind, low_first=low_first) == value


@quick
@given(value=st.floats(width=32, allow_nan=False), low_first=st.booleans())
def test_floats_come_back_unchanged(value, low_first):
    words = to_words(value, "float32", low_first=low_first)
    assert from_words(words, "float32", low_first=low_first) == value


@pytest.mark.parametrize("kind", RANGES)
@quick
@given(beyond=st.integers(1, 2**40), above=st.booleans())
def test_what_does_not_fit_never_wraps(kind, beyond, above):
    low, high = RANGES[kind]
    with pytest.raises(ValueError, match=f"does not fit in {kind}"):
        to_words(high + beyond if above else low - beyond, kind, low_first=False)


@pytest.mark.parametrize(
    ("value", "kind"), [(math.nan, "int16"), (math.inf, "int32"), (1e39, "float32")]
)
def test_what_is_no_such_number_is_refused(value, kind):
    with pytest.raises(ValueError, match=f"does not fit in {kind}"):
        to_words(value, kind, low_first=False)
