import krippendorff
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from dissent.core.agreement import krippendorff_alpha
from dissent.core.level import Level
from dissent.core.votes import Votes

tables = st.lists(
    st.lists(st.sampled_from([0, 1, 2, 7, np.nan]), min_size=4, max_size=4), min_size=2, max_size=12
)


@given(tables, st.sampled_from(Level))
def test_alpha_equals_the_krippendorff_package(table, level):
    rows = [(t, str(a), v) for t, row in enumerate(table) for a, v in enumerate(row) if v == v]
    alpha = krippendorff_alpha(Votes.from_rows(rows, len(table)), level).value
    assume(alpha is not None)
    assert alpha == pytest.approx(krippendorff.alpha(np.array(table).T, level_of_measurement=level))
