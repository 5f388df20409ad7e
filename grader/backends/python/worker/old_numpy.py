"""Code that was written for an older numpy: the errors that it meets, and how to tell them."""

from __future__ import annotations

import ast
import itertools
import re
import sys
from collections.abc import Iterable
from types import FrameType, TracebackType
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from grader.backends.python.worker.loading import Importer

OLDEST = (1, 23)
ONE_ELEMENT = "an array with one element was used as a number"
REFUSED_SINCE = {
    ONE_ELEMENT: (2, 4),
    "inhomogeneous shape": (1, 24),
    "arrays to stack must be passed as a": (1, 25),
    "Unable to avoid copy": (2, 0),
    "Both input arrays must be .* 3-dimensional vectors": (2, 5),
}
"""Messages for what earlier releases accepted, with the release that made each an error."""
ADVICE = (
    (
        "array_as_scalar",
        ONE_ELEMENT,
        "numpy no longer takes an array with one element for a number. Pick the number out with "
        "an index or .item().",
    ),
    (
        "ragged_array",
        "inhomogeneous shape",
        "An array is being built from pieces of different shapes. Give the pieces one shape, or "
        "keep them in a plain list.",
    ),
    (
        "iterator_to_stack",
        "arrays to stack must be passed as a",
        "numpy's stacking functions need a list or a tuple, not a generator or a map.",
    ),
    (
        "removed_from_numpy",
        r"(?:module 'numpy' has no attribute '|`np\.|cannot import name ')"
        r"(float|int|bool|object|complex|str|float_|complex_|Inf|Infinity|infty|PINF|NINF|NaN|NAN"
        r"|mat|asfarray|product|cumproduct|alltrue|sometrue|round_|math|trapz|in1d|row_stack)['`]",
        r"np.\1 is gone from this numpy. Use its current name, such as float, np.float64, np.inf, "
        "np.nan, np.asmatrix, np.prod or np.vstack.",
    ),
    (
        "removed_from_numpy",
        r"ndarray' object has no attribute '(itemset|ptp)'|`(itemset|ptp)` was removed",
        r"Arrays no longer have the method \1\2. Use indexing, or the function of that name.",
    ),
    (
        "generator_to_sum",
        r"np\.sum\(generator\)",
        "np.sum no longer takes a generator. Use Python's own sum, or pass a list.",
    ),
)
"""The rows of a table of known errors: a name, a pattern and the advice."""
EIGENVALUES = re.compile(r"\beig(vals)?\(")
REFUSES_COMPLEX = re.compile("complex|not supported for the input types")
NOT_A_SCALAR = re.compile(r"converted to Python scalars|array element with a sequence\.?$")


def version_tuple(version: str) -> tuple[int, ...]:
    """Major and minor."""
    return tuple(map(int, re.findall(r"\d+", version)[:2]))


def require_supported() -> None:
    if version_tuple(np.__version__) < OLDEST:
        sys.exit("it has numpy {}, and needs {}.{} or newer".format(np.__version__, *OLDEST))


def was_accepted_before(message: str, version: str, texts: Iterable[str]) -> bool:
    """Whether an older numpy than this one ran the code that gives this error."""
    numpy = version_tuple(version)
    # Until then, eigenvalues were real numbers wherever they could be.
    if numpy >= (2, 5) and REFUSES_COMPLEX.search(message) and any(map(EIGENVALUES.search, texts)):
        return True
    return any(numpy >= since and re.search(text, message) for text, since in REFUSED_SINCE.items())


def clarified(message: str, trace: TracebackType | None, importer: Importer) -> str:
    is_one = NOT_A_SCALAR.search(message) and _has_one_element(trace, importer)
    return ONE_ELEMENT if is_one else message


def _has_one_element(trace: TracebackType | None, importer: Importer) -> bool:
    """Whether the array that numpy refused as a number had one element.

    Older numpy accepted that, and never a longer one; newer numpy words both errors alike. So the
    operands of the failing expression are evaluated once more.
    """
    own = None
    while trace is not None:
        own = trace if trace.tb_frame.f_code.co_filename in importer.files else own
        trace = trace.tb_next
    if own is None:
        return False
    frame = own.tb_frame
    try:
        span = next(itertools.islice(frame.f_code.co_positions(), own.tb_lasti // 2, None))
        values = [
            eval(
                _in_its_loops(operand, statement.node, frame), {**frame.f_globals, **frame.f_locals}
            )
            for statement in importer.parse(frame.f_code.co_filename).statements
            for node in ast.walk(statement.node)
            for operand in _operands(node, span)
        ]
    except Exception:
        return False
    items = [item for v in values for item in (v if isinstance(v, (list, tuple)) else [v])]
    sizes = [item.size for item in items if isinstance(item, np.ndarray) and item.ndim]
    return set(sizes) == {1}


def _in_its_loops(operand: ast.expr, statement: ast.stmt, frame: FrameType) -> str:
    """From Python 3.12 a comprehension has no frame of its own, and its variables are gone."""
    loops = [
        loop
        for node in ast.walk(statement)
        if isinstance(node, ast.ListComp) and operand in ast.walk(node.elt)
        for loop in node.generators
    ]
    is_gone = loops and not frame.f_code.co_name.startswith("<")
    return ast.unparse(ast.ListComp(operand, loops) if is_gone else operand)


def _operands(node: ast.AST, span: tuple[int | None, ...]) -> list[ast.expr]:
    def is_at(part: Any) -> bool:
        return (part.lineno, part.end_lineno, part.col_offset, part.end_col_offset) == span

    if isinstance(node, ast.Call) and is_at(node):
        return node.args
    if isinstance(node, ast.BinOp) and is_at(node):
        return [node.right]
    if isinstance(node, ast.Assign) and any(map(is_at, node.targets)):
        return [node.value]
    if isinstance(node, ast.AugAssign) and (is_at(node) or is_at(node.target)):
        return [node.value]
    return []
