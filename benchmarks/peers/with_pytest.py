"""A pytest harness: one item a case."""

import pytest
from shared_cases import CASES, run_case


@pytest.mark.parametrize("case", CASES)
def test_case(case):
    run_case(*case)
