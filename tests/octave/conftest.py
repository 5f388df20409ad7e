import pytest
from helpers import LAB, ROOT

RIGHT = ROOT / "fixtures" / LAB / "right" / "matlab_inverse"


@pytest.fixture
def files():
    """A full-marks MATLAB submission, to be edited."""
    return {path.name: path.read_text() for path in sorted(RIGHT.glob("*.m"))}


@pytest.fixture
def starting(files):
    """The submission with `code` as the first line of one function: line 2 of its file."""

    def with_code(code, task="regularized_model_selection"):
        return files | {f"{task}.m": files[f"{task}.m"].replace("\n", f"\n{code}\n", 1)}

    return with_code
