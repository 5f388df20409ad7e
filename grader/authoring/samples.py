"""Sample submissions, made from a lab's right solutions and known mistakes."""

import ast
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from grader.lab.course import LabFolders
from grader.lab.declaration import Question
from grader.lab.fixtures import read_fixture
from grader.submission.answers import model_answers
from grader.syntax import needed_by, unannotated

Files = dict[str, str]


def files_of(path: Path) -> Files:
    files = sorted(filter(Path.is_file, path.iterdir())) if path.is_dir() else [path]
    return {
        file.name: file.read_text("utf-8")
        for file in files
        if file.suffix in (".py", ".ipynb", ".m")
    }


def mistake_sources(folders: LabFolders) -> Iterator[tuple[str, str, str]]:
    """Each known mistake's name, its task, and code that overrides the task with it.

    The code goes at the end of the file that defines the task.
    """
    files = read_fixture(folders.fixtures / "public.pkl").interfaces["python"].files
    for path in folders.mistake_files():
        for index in range(len(ast.parse(path.read_bytes()).body)):
            statements = ast.parse(path.read_bytes()).body  # a fresh tree, since it gets changed
            node = statements[index]
            match node:
                case ast.FunctionDef(decorator_list=[*_, ast.Call(args=[ast.Constant(str(task))])]):
                    node.decorator_list.pop()
                    if not _is_family(node):
                        yield node.name, task, _overriding(node, task, statements, files)


def _is_family(function: ast.FunctionDef) -> bool:
    return any(isinstance(node, ast.Yield | ast.YieldFrom) for node in ast.walk(function))


def _overriding(
    function: ast.FunctionDef, task: str, statements: list[ast.stmt], files: Mapping[str, str]
) -> str:
    modules = {Path(file).stem for file in files.values()}
    del function.body[0]  # the hint
    needed = needed_by([function.name], statements)
    # The solution that it joins has the lab's functions already, or imports them as it likes.
    needed = [n for n in needed if not (isinstance(n, ast.ImportFrom) and n.module in modules)]
    function.name = task
    names = [node for each in needed for node in ast.walk(each) if isinstance(node, ast.Name)]
    used = sorted({node.id for node in names} & files.keys())
    for node in names:
        node.id = f"{task}_as_given" if node.id == task else node.id
    head = [f"{task}_as_given = {task}"] if task in used else []
    return "\n\n\n".join([*head, *map(ast.unparse, needed)]) + "\n"


def single_module(folders: LabFolders) -> str:
    """The reference as one file."""
    files = read_fixture(folders.fixtures / "public.pkl").interfaces["python"].files
    paths = [folders.reference() / file for file in dict.fromkeys(files.values())]
    modules = {path.stem for path in paths} | {"__future__"}
    statements = [
        ast.unparse(unannotated(statement))
        for path in paths
        for statement in ast.parse(path.read_bytes()).body
        if not (isinstance(statement, ast.ImportFrom) and statement.module in modules)
    ]
    return "\n\n\n".join(dict.fromkeys(statements)) + "\n"


def sample_class(folders: LabFolders, mistakes: int) -> dict[str, Files]:
    """The reference, the template, two other right solutions and a spread of mistakes."""
    others = [path for path in folders.right_solutions() if path.suffix == ".py"][:2]
    language, interface = next(
        iter(read_fixture(folders.fixtures / "public.pkl").interfaces.items())
    )
    students = {
        "reference": files_of(folders.reference(language)),
        "template": files_of(folders.template(language)),
    }
    students |= {f"right_{path.stem}": files_of(path) for path in others}
    if interface.kinds or not all(file.endswith(".py") for file in interface.files.values()):
        return students  # a mistake can be put only into a module of functions
    known, module = list(mistake_sources(folders)), single_module(folders)
    for name, _, source in known[:: max(1, len(known) // mistakes)]:
        students[f"wrong_{name}"] = {"content.py": f"{module}\n\n{source}"}
    return students


def sample_answers(folders: LabFolders, questions: Sequence[Question], student: int) -> str:
    """An `answers.md`. Each answer is the first few sentences of the model answer, or none."""
    models, parts = model_answers(folders, questions), []
    for number, question in enumerate(questions):
        sentences = re.split(r"(?<=[.?!])\s+(?=[A-Z])", models.get(question.name, ""))
        answer = " ".join(sentences[: (student + number + 2) % 5])
        parts.append(f"{question.blank_answer()}{answer}\n")
    return "\n".join(parts)
