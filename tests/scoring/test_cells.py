import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from nextbasket.scoring.cells import greatest_in_cell, repeated


@settings(derandomize=True, max_examples=50)
@given(st.lists(st.tuples(st.sampled_from([0, 1, 2**30]), st.sampled_from([0, 5, 2**32])), max_size=10))
def test_the_first_and_the_greatest_of_each_cell_are_found(entries):
    cells, values = np.array(entries, np.int64).reshape(-1, 2).T
    mates = [[place for place, other in enumerate(cells) if other == cell] for cell in cells]
    assert sorted(repeated(cells)) == [place for place, places in enumerate(mates) if places[0] != place]
    assert greatest_in_cell(cells, values).tolist() == [max(reversed(each), key=values.__getitem__) for each in mates]
