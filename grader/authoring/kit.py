"""`grader kit`: what students get. Each file is put in by name, so nothing private can slip in."""

import platform
from importlib.metadata import version
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, select_autoescape

from grader.authoring.building import require_current
from grader.authoring.handout import handout_body, handout_text, questions_list, tasks_table
from grader.authoring.kit_matlab import matlab_checker
from grader.authoring.kit_notebook import kit_notebook
from grader.authoring.languages import template_files
from grader.authoring.libraries import ENGINE_LIBRARIES, kit_libraries
from grader.authoring.wheel import EngineWheel
from grader.backends.python.worker.old_numpy import version_tuple
from grader.errors import GraderError
from grader.files import write_atomically, zipped
from grader.lab.course import LabFolders, notebook_name, zip_name
from grader.lab.loaded import LoadedLab
from grader.pipeline.grading import grade_submission
from grader.pipeline.kit import PINNED, REQUIREMENTS
from grader.reports import html
from grader.reports.feedback import feedback_for
from grader.sandbox.launcher import Sandbox
from grader.submission.sources import submission_at

PUBLIC_FIXTURES = ("lab.py", "public.pkl")
ENGINE_FOLDER = "engine"
OLDEST_PYTHON = (3, 14)
"""For the kit's checker."""


def write_kit(
    folders: LabFolders,
    out: Path,
    *,
    language: str | None = None,
    python: Path | None = None,
    notebook: bool = False,
) -> dict[str, bytes]:
    """Writes a folder, or a zip if `out` is named so. Returns the kit's files."""
    is_zip = out.suffix.lower() == ".zip"
    if out.exists() and (is_zip or not out.is_dir() or any(out.iterdir())):
        raise GraderError(f"{out} exists and may hold someone's work: remove it, or change --out")
    require_current(folders)
    lab = LoadedLab(folders, hidden=False)
    language = language or lab.language
    if language not in lab.interfaces:
        choices = " or ".join(lab.interfaces)
        raise GraderError(f"{lab.name} has no {language} version: --language can be {choices}")
    if notebook and language != "python":
        raise GraderError(f"--notebook is for Python, and this kit would be in {language}")
    files = _kit_files(lab, language, python, is_notebook=notebook)
    if is_zip:
        write_atomically(out, zipped({f"{folders.name}/{n}": data for n, data in files.items()}))
    else:
        for name, data in files.items():
            write_atomically(out / name, data)
    return files


def _kit_files(
    lab: LoadedLab, language: str, python: Path | None, *, is_notebook: bool
) -> dict[str, bytes]:
    folders, interface = lab.folders, lab.interfaces[language]
    handout, questions = folders.fixtures / "handout.md", lab.declared.questions
    texts = {
        path.relative_to(folders.template(language)).as_posix(): text
        for path, text in template_files(folders, {language: interface}).items()
    }
    has_pytest = language == "python" and not is_notebook
    libraries = kit_libraries(lab, language, texts, handout_text(handout))
    libraries |= {*["pytest"] * has_pytest, *["matplotlib"] * is_notebook}
    versions = _grading_versions(lab, python)
    if version_tuple(versions["python"]) < OLDEST_PYTHON:
        major, minor = OLDEST_PYTHON
        raise GraderError(
            f"{python} is Python {versions['python']}, whose libraries students could not install "
            f"beside the checker: give --python an interpreter of {major}.{minor} or newer"
        )
    # The pins alone decide numpy and scipy, which may be older than the engine asks for.
    wheel = EngineWheel(ENGINE_LIBRARIES, (folders.fixtures / "lab.py").read_bytes())
    values = {
        "lab": lab.name,
        "title": lab.declared.title,
        "language": language,
        "notebook": notebook_name(lab.name) if is_notebook else None,
        "files": list(dict.fromkeys(interface.files.values())),
        "first_task": lab.tasks[0].name,
        "given": interface.given,
        "data": lab.data,
        "questions": questions,
        "zip_name": zip_name(lab.name),
        "python": "{}.{}".format(*version_tuple(versions["python"])),
        "libraries": sorted(libraries),
        "pinned": PINNED,
        "versions": versions,
        "engine_folder": ENGINE_FOLDER,
        "engine_file": wheel.name,
        "engine_version": wheel.version,
    }

    def rendered(name: str, **more: str) -> str:
        return _templates().get_template(name).render(values, **more)

    tasks, names = tasks_table(lab, language), _own_names(lab, language)
    body = handout_body(handout, names, tasks, questions_list(questions))
    texts["handout.html"] = rendered("handout.html", body=body)
    if is_notebook:
        stubs = {name: texts.pop(name) for name in dict.fromkeys(interface.files.values())}
        texts[notebook_name(lab.name)] = kit_notebook(lab, stubs, rendered)
    elif questions:
        texts["answers.md"] = rendered("answers.md.jinja")
    if language == "matlab":
        texts = {"main.m": rendered("main.m.jinja"), **texts, **matlab_checker(lab)}
    for name in ["README.md", REQUIREMENTS, *["pytest.ini"] * has_pytest]:
        texts[name] = rendered(f"{name}.jinja")
    return {
        **{name: path.read_bytes() for name, path in lab.data.items()},
        **{name: text.encode() for name, text in texts.items()},
        **{
            f"fixtures/{lab.name}/{n}": (folders.fixtures / n).read_bytes() for n in PUBLIC_FIXTURES
        },
        f"{ENGINE_FOLDER}/{wheel.name}": wheel.content,
    }


def _own_names(lab: LoadedLab, language: str) -> dict[str, str]:
    """This kit's names for those of the first reference, which the handout is written with."""
    python, own = lab.interfaces[lab.language], lab.interfaces[language]
    names = {python.files[task]: own.files[task] for task in own.files}
    names |= {f"{Path(name).stem}.py": name for name in own.given}
    for task, parameters in own.parameters.items():
        names.update(zip(python.parameters[task], parameters, strict=False))
    return names


def _grading_versions(lab: LoadedLab, python: Path | None) -> dict[str, str]:
    """Learned by checking the reference, which also shows that the kit can be passed with them."""
    reference = lab.folders.reference(lab.language)
    with Sandbox("full", python=python, may_be_unconfined=True) as sandbox:
        result = grade_submission(submission_at(reference), lab, sandbox)
    if not result.full_marks:
        faults = [f"{task.name}: {task.advice}" for task in feedback_for(result).to_fix]
        fault = result.reason or [*faults, *(each.message for each in result.violations)][0]
        raise GraderError(
            f"{reference} fails the public cases under {sandbox.python} ({fault}): "
            "run `grader build`, or choose another --python"
        )
    if lab.language != "python":  # the kit's checker itself runs on these
        return {"python": platform.python_version()} | {name: version(name) for name in PINNED}
    return result.environment.versions


def _templates() -> Environment:
    """The handout extends the reports' base page."""
    folders = [Path(__file__).with_name("kit_templates"), html.TEMPLATES]
    return html.environment().overlay(
        loader=FileSystemLoader(folders), autoescape=select_autoescape(), keep_trailing_newline=True
    )
