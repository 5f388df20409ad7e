"""`grader kit`: what students get. Each file is put in by name, so nothing private can slip in."""

import platform
import re
from collections.abc import Iterable
from importlib.metadata import packages_distributions, version
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, select_autoescape

from grader.authoring.building import require_current
from grader.authoring.handout import handout_body, tasks_table
from grader.authoring.languages import template_files
from grader.authoring.wheel import EngineWheel
from grader.backends.python.worker.old_numpy import version_tuple
from grader.errors import GraderError
from grader.files import write_atomically, zipped
from grader.lab.course import LabFolders, zip_name
from grader.lab.loaded import LoadedLab
from grader.pipeline.grading import grade_submission
from grader.pipeline.kit import PINNED, REQUIREMENTS
from grader.reports import html
from grader.reports.feedback import feedback_for
from grader.sandbox.launcher import Sandbox
from grader.submission.sources import submission_at

PUBLIC_FIXTURES = ("lab.py", "public.pkl")
ENGINE_FOLDER = "engine"
OLDEST_PYTHON = (3, 11)
IMPORTED = re.compile(r'^[ "]*(?:import|from(?= [\w.]+ import)) (\w+)', re.MULTILINE)
"""In a module, or in a notebook's JSON."""
STAFF_LIBRARIES = (
    "ruff",  # tells code for a newer Python from a typo
    *("inflate64", "py7zr"),  # Deflate64 zips and 7z archives
    *("latex2mathml", "markdown-it-py", "mdit-py-plugins"),  # handouts
    *("pyyaml", "tqdm", "tzdata"),  # classes and platforms
    *("filelock", "flask", "mammoth", "nh3", "pypdfium2", "waitress"),  # the review page
)


def write_kit(
    folders: LabFolders, out: Path, *, language: str | None = None, python: Path | None = None
) -> dict[str, bytes]:
    """Writes a folder, or a zip if `out` is named so. Returns the kit's files."""
    is_zip = out.suffix.lower() == ".zip"
    if out.exists() and (is_zip or not out.is_dir() or any(out.iterdir())):
        raise GraderError(f"{out} exists and may hold someone's work: remove it, or change --out")
    files = _kit_files(folders, language, python)
    if is_zip:
        write_atomically(out, zipped({f"{folders.name}/{n}": data for n, data in files.items()}))
    else:
        for name, data in files.items():
            write_atomically(out / name, data)
    return files


def _kit_files(folders: LabFolders, language: str | None, python: Path | None) -> dict[str, bytes]:
    require_current(folders)
    lab = LoadedLab(folders, hidden=False)
    language = language or lab.language
    if language not in lab.interfaces:
        choices = " or ".join(lab.interfaces)
        raise GraderError(f"{lab.name} has no {language} version: --language can be {choices}")
    interface = lab.interfaces[language]
    versions = _grading_versions(lab, python)
    # The pins alone decide numpy and scipy, which may be older than the engine asks for.
    wheel = EngineWheel((*STAFF_LIBRARIES, *PINNED), (folders.fixtures / "lab.py").read_bytes())
    handout = folders.fixtures / "handout.md"
    template = template_files(folders, {language: interface})
    needed = [name for task in lab.tasks for name in task.public.frozen.libraries]
    values = {
        "title": lab.declared.title,
        "language": language,
        "files": list(dict.fromkeys(interface.files.values())),
        "given": interface.given,
        "data": lab.data,
        "zip_name": zip_name(lab.name),
        "python": "{}.{}".format(*max(version_tuple(versions["python"]), OLDEST_PYTHON)),
        "libraries": PINNED,
        "other_libraries": _other_libraries(template.values(), needed),
        "versions": versions,
        "engine_folder": ENGINE_FOLDER,
        "engine_version": wheel.version,
    }
    templates = _templates()
    texts = {
        name: templates.get_template(f"{name}.jinja").render(values)
        for name in ("README.md", REQUIREMENTS, "pytest.ini")
    }
    body = handout_body(handout, _own_names(lab, language), tasks_table(lab, language))
    texts["handout.html"] = templates.get_template("handout.html").render(values, body=body)
    for path, text in template.items():
        texts[path.relative_to(folders.template(language)).as_posix()] = text
    return {
        **{name: path.read_bytes() for name, path in lab.data.items()},
        **{name: text.encode() for name, text in texts.items()},
        **{
            f"fixtures/{lab.name}/{n}": (folders.fixtures / n).read_bytes() for n in PUBLIC_FIXTURES
        },
        f"{ENGINE_FOLDER}/{wheel.name}": wheel.content,
    }


def _other_libraries(texts: Iterable[str], needed: Iterable[str]) -> list[str]:
    """The packages that the template and the cases need. The reference's would be a hint."""
    modules = {name for text in texts for name in IMPORTED.findall(text)}
    modules |= {name.partition(".")[0] for name in needed}
    packages = packages_distributions()
    found = {package for name in modules - {"grader"} for package in packages.get(name, ())}
    return sorted(found - {*PINNED})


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
