"""A wheel of the installed engine without any course. It is built offline, with no build tool."""

import base64
import hashlib
import re
from collections.abc import Collection
from importlib import metadata

from grader import __version__
from grader.errors import GraderError
from grader.files import PACKAGE, zipped
from grader.lab.course import FOLDERS, KIT_DECLARATION

NAME = "labgrader"
WHEEL = f"Wheel-Version: 1.0\nGenerator: {NAME}\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
# Inside the package: the bundled course, when installed from a wheel, and the lab of `grader new`.
SOLUTIONS = (*FOLDERS, "authoring/starter")


class EngineWheel:
    def __init__(
        self, only: Collection[str] | None = None, declaration: bytes | None = None
    ) -> None:
        """For a kit, it asks for `only` some dependencies, and holds the kit's lab.py."""
        try:
            installed = metadata.distribution(NAME)
        except metadata.PackageNotFoundError:
            raise GraderError(f"{NAME} is not installed: run `pip install .` in it") from None
        files = _engine_files()
        if declaration is not None:
            files[f"grader/{KIT_DECLARATION}"] = declaration
        requirements = [
            f"Requires-Dist: {requirement}\n"
            for requirement in installed.requires or ()
            if "extra ==" not in requirement
            and (only is None or re.split(r"[^\w-]", requirement)[0] in only)
        ]
        # pip skips a version that it has, and no public index can offer one with a local part.
        digest = hashlib.sha256(repr((files, requirements)).encode()).hexdigest()[:8]
        self.version = f"{__version__}+engine.h{digest}"
        self.name = f"{NAME}-{self.version}-py3-none-any.whl"
        info = f"{NAME}-{self.version}.dist-info"
        head = (
            f"Metadata-Version: 2.1\nName: {NAME}\nVersion: {self.version}\n"
            f"Requires-Python: {installed.metadata['Requires-Python']}\n"
        )
        files[f"{info}/METADATA"] = "".join([head, *requirements]).encode()
        files[f"{info}/WHEEL"] = WHEEL.encode()
        files[f"{info}/entry_points.txt"] = (installed.read_text("entry_points.txt") or "").encode()
        record = [_record_line(name, data) for name, data in files.items()]
        files[f"{info}/RECORD"] = "".join([*record, f"{info}/RECORD,,\n"]).encode()
        self.content = zipped(files)


def _engine_files() -> dict[str, bytes]:
    return {
        f"grader/{inside.as_posix()}": path.read_bytes()
        for path in sorted(PACKAGE.rglob("*"))
        if not any(map((inside := path.relative_to(PACKAGE)).is_relative_to, SOLUTIONS))
        and not any(part == "__pycache__" or part.startswith(".") for part in inside.parts)
        and path.is_file()
    }


def _record_line(name: str, data: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(data)}\n"
