import numpy as np
import pytest

from dissent.choices import Level
from dissent.domain.scale import Scale, infer_scale
from dissent.errors import DissentError

NONE = np.array([])


def test_a_fine_scale_is_binned_and_a_short_one_is_not():
    fine = Scale(Level.INTERVAL, tuple(map(str, range(1, 26))))
    assert np.bincount(fine.classes(NONE).of(range(1, 26))).tolist() == [5] * 5
    assert len(Scale(Level.ORDINAL, tuple("abcdefg")).classes(NONE)) == 7


def test_a_number_range_is_binned_only_once_it_has_fractions():
    scale = Scale(Level.INTERVAL, low=1, high=7)
    assert len(scale.classes(np.array([1.0, 4.0]))) == 7
    assert len(scale.classes(np.array([1.0, 4.5]))) == 5
    assert [scale.value(label) for label in ("7", "8", "nan", "x")] == [7, None, None, None]


def test_one_mistyped_number_does_not_swallow_the_bins():
    values = np.append(np.arange(200.0), 1e9)
    assert np.bincount(Scale(Level.INTERVAL).classes(values).of(values)).min() > 30


def test_numbers_are_ordered_by_size_and_words_not_at_all():
    assert infer_scale(["10", "9", "2"]) == Scale(Level.ORDINAL, ("2", "9", "10"))
    assert infer_scale(["low", "high", "mid"]).level is Level.NOMINAL


def test_an_interval_scale_of_words_is_refused():
    with pytest.raises(DissentError, match="'low' is not one"):
        Scale(Level.INTERVAL, ("low", "high"))
