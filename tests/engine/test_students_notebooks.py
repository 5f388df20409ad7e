"""What students' notebooks and their assignments were seen to do."""

from helpers import RIGHT, task


def test_a_missing_element_is_not_blamed_on_a_range(grade):
    wrapped = "\n_all = design_matrix\ndef design_matrix(x_train, M): return _all(x_train, M)[1:]"
    hint = task(grade(RIGHT + wrapped), "design_matrix").hint
    assert hint.endswith("lacks its first row or element; the rest is right.")
