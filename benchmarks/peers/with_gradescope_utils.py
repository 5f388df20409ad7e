"""A gradescope-utils harness: one unittest method a case, results as JSON."""

import sys
import unittest
from pathlib import Path

from gradescope_utils.autograder_utils.decorators import weight
from gradescope_utils.autograder_utils.json_test_runner import JSONTestRunner
from shared_cases import CASES, run_case


class Lab(unittest.TestCase):
    pass


for number, case in enumerate(CASES):
    setattr(Lab, f"test_{number}", weight(1)(lambda self, case=case: run_case(*case)))

with Path(sys.argv[1]).open("w") as results:
    JSONTestRunner(stream=results).run(unittest.defaultTestLoader.loadTestsFromTestCase(Lab))
