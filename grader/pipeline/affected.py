"""Which of a Python submission's code can affect each task. In doubt, all of it can."""

import ast
import hashlib
import re
import warnings
from collections.abc import Collection, Iterator

from grader.backends.python.worker.parsing import Statement, parse
from grader.backends.python.worker.protocol import File
from grader.ipython import file_run_by
from grader.lab.loaded import LoadedLab
from grader.submission.layout import Layout
from grader.submission.sources import Submission
from grader.syntax import DEFINITIONS, IMPORTS, bound_names, mentioned_names, needed_by, reachable

UNFOLLOWED = {
    *("eval", "exec", "globals", "vars", "getattr", "setattr", "__dict__", "__globals__"),
    *("builtins", "__builtins__", "importlib", "__import__", "inspect", "sys", "os"),
    *("seterr", "set_printoptions", "filterwarnings", "simplefilter", "getcontext", "config"),
    *("open", "save", "savez", "savetxt", "tofile", "to_csv", "write_text", "write_bytes"),
    *("plt", "pyplot", "pylab", "set_option", "set_default_dtype", "set_grad_enabled"),
}
"""With these, one function can reach another that it does not name, or leave something behind."""
CONSTANT = (ast.Constant, ast.Tuple, ast.UnaryOp, ast.BinOp, ast.unaryop, ast.operator, ast.Load)


def task_digests(submission: Submission, layout: Layout, lab: LoadedLab) -> dict[str, str]:
    """For each task that shares no state with another, a digest of all the code it depends on.

    That is all but the plain functions which it cannot reach. Comments and layout do not count.
    """
    statements = _statements_that_may_run(submission, layout, lab)
    # A function that was renamed is called by its task's name.
    mentions = {task: {each.function} for task, each in layout.definitions.items()}
    for node, code in statements:
        for name in bound_names(node):
            mentions.setdefault(name, set()).update(mentioned_names(code))

    def reach(names: set[str]) -> set[str]:
        return reachable(names, lambda name: mentions.get(name, ()))

    others = [each for each in statements if not _is_plain(each.node)]
    state = {name for node, _ in others for name in bound_names(node)}
    common = reach({name for _, code in others for name in mentioned_names(code)})
    chosen = {(each.path, each.definition.line) for each in layout.definitions.values()}
    dumps = [(s.place[0], s.place in chosen, ast.dump(s.node)) for s in statements]
    places = [(task, each.path, each.function) for task, each in layout.definitions.items()]
    uses = {
        task.name: reach({task.name.partition(".")[0], *_words(task.public.frozen.driver)})
        for task in lab.tasks
    }
    live = common.union(*uses.values())
    running = [n for n, _ in statements if not isinstance(n, ast.FunctionDef) or n.name in live]
    if live & UNFOLLOWED or any(_changes_a_global(node, mentions) for node in running):
        return {}
    digests = {}
    for task, used in uses.items():
        if statements and not used & state:
            needed = used | common | state
            relevant = [
                dump
                for dump, (node, _) in zip(dumps, statements, strict=True)
                if not isinstance(node, ast.FunctionDef) or node.name in needed
            ]
            inputs = (list(submission.sources), places, relevant)
            digests[task] = hashlib.sha256(repr(inputs).encode()).hexdigest()
    return digests


def _statements_that_may_run(
    submission: Submission, layout: Layout, lab: LoadedLab
) -> list[Statement]:
    """None at all, for a lab with variables, or for files with a syntax error or a `%run`."""
    if any(task.is_variable for task in lab.tasks):
        return []
    given = {text for versions in lab.interfaces["python"].given.values() for text in versions}
    statements = list[Statement]()
    for path, source in submission.sources.items():
        if source.text in given:
            continue
        with warnings.catch_warnings(action="ignore"):
            parsed = parse(path, File(source.text, tuple(line for line, _ in source.cells)))
        if parsed.broken or any(file_run_by(node) for node, _ in parsed.statements):
            return []
        own = [each for each in parsed.statements if not _is_main_block(each.node)]
        if source.cells and any(each.path == path for each in layout.definitions.values()):
            own = list(_without_experiments(own, lab))
        statements += own
    return statements


def _without_experiments(notebook: list[Statement], lab: LoadedLab) -> Iterator[Statement]:
    nodes = [node for node, _ in notebook]
    wanted = {node.name for node in nodes if isinstance(node, DEFINITIONS)}
    wanted |= {w for task in lab.tasks for w in _words(f"{task.name} {task.public.frozen.driver}")}
    needed = set(needed_by(wanted, nodes))
    return (each for each in notebook if each.node in needed)


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text)


def _is_main_block(node: ast.stmt) -> bool:
    is_simple_if = isinstance(node, ast.If) and not node.orelse
    return is_simple_if and ast.unparse(node).startswith("if __name__ == '__main__':")


def _is_plain(node: ast.stmt) -> bool:
    """Whether a statement runs none of the student's code, and makes nothing that can change."""
    if isinstance(node, ast.FunctionDef):
        defaults = filter(None, [*node.args.defaults, *node.args.kw_defaults])
        return not node.decorator_list and all(map(_is_constant, defaults))
    if isinstance(node, ast.Assign | ast.Expr):
        return _is_constant(node.value)
    return isinstance(node, IMPORTS)


def _is_constant(node: ast.expr) -> bool:
    return all(isinstance(each, CONSTANT) for each in ast.walk(node))


def _changes_a_global(statement: ast.stmt, names: Collection[str]) -> bool:
    """As `global steps`, `solver.calls += 1` and `TABLE[0] = 1` do."""
    return any(
        isinstance(node, ast.Global)
        or (
            isinstance(node, ast.Attribute | ast.Subscript)
            and isinstance(node.ctx, ast.Store)
            and not bound_names(node).isdisjoint(names)
        )
        for node in ast.walk(statement)
    )
