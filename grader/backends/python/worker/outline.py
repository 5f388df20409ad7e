"""What a file defines, read before any of it runs. The grader's naming rules work from this."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Mapping

from grader.backends.python.worker.parsing import COMPILE_ERRORS, Parsed
from grader.backends.python.worker.protocol import File
from grader.submission.outline import Definition, Outline
from grader.syntax import DEFINITIONS, IMPORTS, bound_names, free_names, statements_in, unannotated

ASSIGNMENTS = (ast.Assign, ast.AnnAssign, ast.AugAssign)
NEVER_FUNCTIONS = (ast.Constant, ast.BinOp, ast.List, ast.ListComp, ast.Dict, ast.JoinedStr)


def outline(parsed: Parsed, file: File, originals: list[str], kinds: Mapping[str, str]) -> Outline:
    """`originals` are the versions of the given file of this name, if it is one."""
    lines = file.text.split("\n")
    found = Outline({}, changed_line=_changed_line(file.text, originals) if originals else None)
    for statement, _ in parsed.statements:
        reachable = list(_top_level([statement]))
        definitions = [
            (name, definition)
            for node in reachable
            for name, definition in _definitions(node, statement.lineno, lines)
            if name not in kinds
        ]
        definitions += _of_other_kinds(reachable, kinds, lines)
        for name, definition in definitions:
            cell = file.cell_at(definition.line)
            definition.is_marked = cell in file.marked
            definition.solution_cell = file.marked.index(cell) + 1 if definition.is_marked else 0
            found.functions.setdefault(name, []).append(definition)
        for inner in statements_in([statement]):
            if isinstance(inner, DEFINITIONS) and inner not in reachable:
                found.unreachable[inner.name] = inner.lineno
        if kinds and isinstance(statement, ast.If) and _is_main_guard(statement):
            variables = bound_names(statement).intersection(kinds)
            found.unreachable.update(dict.fromkeys(variables, statement.lineno))
    starts = [node.lineno for node, _ in parsed.statements] + [each.line for each in parsed.broken]
    for broken in parsed.broken:
        end = min((start for start in starts if start > broken.line), default=len(lines) + 1)
        text = "\n".join(lines[broken.line - 1 : end - 1])
        methods = [task for task in kinds if task.startswith(f"{broken.name}.")]
        for name in filter(None, [broken.name, *methods]):
            is_marked = file.cell_at(broken.line) in file.marked
            of_name = found.functions.setdefault(name, [])
            of_name.append(Definition(broken.line, text, is_marked=is_marked))
            of_name.sort(key=lambda definition: definition.line)
    # What follows a syntax error may be the inside of a string or a function, not a stray.
    if not parsed.broken:
        strays = (node.lineno for node, _ in parsed.statements if not is_allowed(node))
        found.strays = list(dict.fromkeys(strays))
    return found


def _top_level(statements: list[ast.stmt]) -> Iterator[ast.stmt]:
    """The statements that an import may run, also inside `if`, `try` and `with`."""
    for node in statements:
        yield node
        if isinstance(node, ast.If):
            yield from _top_level(node.orelse if _is_main_guard(node) else node.body + node.orelse)
        elif isinstance(node, ast.Try):
            handled = [each for handler in node.handlers for each in handler.body]
            yield from _top_level(node.body + handled + node.orelse + node.finalbody)
        elif isinstance(node, ast.With):
            yield from _top_level(node.body)


def _definitions(node: ast.stmt, line: int, lines: list[str]) -> Iterator[tuple[str, Definition]]:
    if isinstance(node, ast.FunctionDef):
        yield node.name, _function(node, line, lines)
    elif isinstance(node, (ast.Assign, ast.AnnAssign, ast.ImportFrom, ast.ClassDef)):
        value = getattr(node, "value", node)
        if value is not None and not isinstance(value, NEVER_FUNCTIONS):
            is_assigned = not isinstance(value, ast.Lambda)
            # `f = np.vectorize(f)` wraps a definition, and is none itself.
            for name in bound_names(node) - free_names(node):
                yield name, Definition(line, lines[node.lineno - 1], is_assigned=is_assigned)


def _function(node: ast.FunctionDef, line: int, lines: list[str]) -> Definition:
    signature = [each.arg for each in (*node.args.posonlyargs, *node.args.args)]
    parameters = None if node.args.vararg and not signature else signature
    is_stub = all(map(_is_placeholder, node.body))
    return Definition(line, _text(node, lines), parameters, len(node.args.defaults), is_stub)


def _text(node: ast.stmt, lines: list[str]) -> str:
    return "".join("".join(lines[node.lineno - 1 : node.end_lineno]).split())


def _of_other_kinds(
    reachable: list[ast.stmt], kinds: Mapping[str, str], lines: list[str]
) -> Iterator[tuple[str, Definition]]:
    """The classes, methods and variables that are tasks, in one top-level statement."""
    line = reachable[0].lineno
    for node in reachable if kinds else ():
        if isinstance(node, ast.ClassDef):
            methods = {
                f"{node.name}.{each.name}": _function(each, line, lines)
                for each in node.body
                if isinstance(each, ast.FunctionDef)
            }
            yield from ((name, methods[name]) for name in methods if name in kinds)
            if node.name in kinds:
                is_stub = any(method.is_stub for method in methods.values())
                yield node.name, Definition(line, _text(node, lines), is_stub=is_stub)
        elif not isinstance(node, (ast.If, ast.Try, *IMPORTS)):
            is_stub = getattr(getattr(node, "value", None), "value", None) is Ellipsis
            for name in bound_names(node).intersection(kinds):
                is_assigned = kinds[name] != "variable"
                yield name, Definition(line, _text(node, lines), None, 0, is_stub, is_assigned)


def _is_main_guard(node: ast.If) -> bool:
    return ast.unparse(node.test) in ("__name__ == '__main__'", "'__main__' == __name__")


def is_inert(node: ast.stmt) -> bool:
    return isinstance(node, ast.Pass) or (
        isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    )


def _is_placeholder(node: ast.stmt) -> bool:
    return is_inert(node) or (isinstance(node, ast.Raise) and "NotImplemented" in ast.dump(node))


def is_allowed(node: ast.stmt) -> bool:
    """Whether the zero-point rule lets the statement stand at the top level."""
    if isinstance(node, ast.Try):
        has_import = any(isinstance(each, IMPORTS) for each in node.body)
        return has_import and all(map(is_allowed, [*node.body, *node.orelse, *node.finalbody]))
    if isinstance(node, ast.If):
        is_typing = ast.unparse(node.test).endswith("TYPE_CHECKING")
        return (_is_main_guard(node) or is_typing) and all(map(is_allowed, node.orelse))
    is_alias = type(node).__name__ == "TypeAlias"
    return isinstance(node, (*DEFINITIONS, *ASSIGNMENTS, *IMPORTS)) or is_inert(node) or is_alias


def _changed_line(text: str, originals: list[str]) -> int | None:
    """The line of the first statement that is not as it was given."""
    if text in originals:
        return None
    try:
        found = _essence(text)
    except COMPILE_ERRORS as error:
        return getattr(error, "lineno", None) or 1
    versions = [[dump for dump, _ in _essence(original)] for original in originals]
    if [dump for dump, _ in found] in versions:
        return None
    return next((line for dump, line in found if dump not in versions[-1]), 1)


def _essence(text: str) -> list[tuple[str, int]]:
    """Each statement and its line. Editors sort and merge imports, so their order is dropped."""
    imports, others = [], []
    for node in _Essence().visit(unannotated(ast.parse(text))).body:
        if not isinstance(node, IMPORTS):
            others.append((ast.dump(node), node.lineno))
        elif (module := getattr(node, "module", "")) not in (
            "__future__",
            "typing",
            "numpy.typing",
        ):
            imports += [(f"{module} {ast.dump(name)}", node.lineno) for name in node.names]
    return sorted(imports) + others


class _Essence(ast.NodeTransformer):
    """Drops what never counts: docstrings, annotations and the names of local variables."""

    def visit_Expr(self, node: ast.Expr) -> ast.AST | None:
        return None if is_inert(node) else self.generic_visit(node)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST | None:
        if node.value is None:
            return None
        return ast.copy_location(ast.Assign([node.target], node.value), node)

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        self.generic_visit(node)
        names = [each for each in ast.walk(node) if isinstance(each, ast.Name)]
        parameters = {each.arg for each in node.args.args}
        assigned = [n.id for n in names if isinstance(n.ctx, ast.Store) and n.id not in parameters]
        numbers = {name: str(index) for index, name in enumerate(dict.fromkeys(assigned))}
        for name in names:
            name.id = numbers.get(name.id, name.id)
        return node
