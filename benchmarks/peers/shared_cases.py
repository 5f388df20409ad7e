"""The cases and the comparison that both peer harnesses use."""

import os
import pickle
import sys
from pathlib import Path

import numpy as np

sys.path.insert(0, os.environ["SUBMISSION"])
CASES = pickle.loads(Path(os.environ["CASES"]).read_bytes())


def run_case(task, arguments, expected, allowed):
    import content

    result = getattr(content, task)(*arguments)
    parts = result if len(expected) > 1 else [result]
    for part, value, tolerance in zip(parts, expected, allowed, strict=True):
        assert np.shape(part) == value.shape
        assert np.all(np.abs(part - value) <= tolerance)
