"""Finding a course, and where a lab's files lie in it."""

from pathlib import Path

from msgspec import Struct

from grader.errors import GraderError
from grader.files import PACKAGE

FOLDERS = ("reference", "student_template", "fixtures")
BUNDLED = "bundled"
LANGUAGES = ("python", "matlab")
KIT_DECLARATION = "lab/kit_lab.txt"
"""In the engine that a kit installs: a copy of that kit's `lab.py`."""


class LabFolders(Struct, frozen=True):
    course: Path
    name: str

    @property
    def fixtures(self) -> Path:
        return self.course / "fixtures" / self.name

    @property
    def is_kit(self) -> bool:
        """A kit has a lab's public files only."""
        return not any(self.reference(language).is_dir() for language in LANGUAGES)

    @property
    def hidden_data(self) -> Path:
        """The folder of the data files that take the place of the given ones in hidden cases."""
        return self.fixtures / "hidden"

    def data_folder(self) -> Path:
        """Where the given data files lie: in the first reference, or at the top of a kit."""
        return next(filter(Path.is_dir, map(self.reference, LANGUAGES)), self.course)

    def reference(self, language: str = "python") -> Path:
        return self._folder("reference", language)

    def template(self, language: str = "python") -> Path:
        return self._folder("student_template", language)

    def right_solutions(self) -> list[Path]:
        """Other right solutions: each is a submission, as a single file or a folder."""
        return sorted((self.fixtures / "right").glob("[!._]*"))

    def mistake_files(self) -> list[Path]:
        """`mistakes.py`, or for a long catalogue the files in `mistakes/`."""
        return sorted([*self.fixtures.glob("mistakes.py"), *self.fixtures.glob("mistakes/*.py")])

    def _folder(self, kind: str, language: str) -> Path:
        return self.course / kind / ("" if language == "python" else language) / self.name


class Course(Struct, frozen=True):
    root: Path

    @classmethod
    def bundled(cls) -> Course:
        """Inside the package when installed from a wheel, and beside it in a checkout."""
        return cls(PACKAGE if (PACKAGE / "fixtures").is_dir() else PACKAGE.parent)

    @classmethod
    def find(cls, folder: Path | None = None, *, graded: Path | None = None) -> Course:
        """The named course, else the current folder if it is one, else the bundled course.

        A course's code runs unconfined and sets the grade. So one that holds the `graded` path,
        and may have been handed in with it, is used only when it is named.
        """
        if folder is not None:
            if str(folder) == BUNDLED:
                return cls.bundled()
            if not cls(folder).lab_names():
                raise GraderError(f"{folder} is not a course: it has no fixtures/<lab>/lab.py")
            return cls(folder.resolve())
        here = cls(Path.cwd().resolve())
        if not here.lab_names() or here == cls.bundled():
            return cls.bundled()
        if graded is not None and here.root.is_relative_to(graded.resolve()):
            return cls.bundled()
        if graded is not None:
            here.refuse_unnamed(graded)
        return here

    @classmethod
    def for_check(cls, path: Path, folder: Path | None = None) -> Course:
        """As `find`, but a solution that lies in a kit is checked by that kit, from anywhere."""
        place = path.resolve()
        around = (cls(each) for each in (place, *place.parents) if cls(each).lab_names())
        home = next(around, None) if folder is None else None
        if home and all(lab.is_kit for lab in home.labs()):
            if not home._has_known_code():
                home.refuse_unnamed(path)
            return home
        if home and home != cls.bundled() and home.root == Path.cwd().resolve():
            home.refuse_unnamed(path)
        course = cls.find(folder, graded=path)
        if not course.lab_names():
            raise GraderError(f"{path} is not in a kit: run this in the kit's folder")
        return course

    def _has_known_code(self) -> bool:
        """Whether each `lab.py` is one that came with this installation."""
        known = [
            *self.bundled().root.glob("fixtures/*/lab.py"),
            *PACKAGE.glob(KIT_DECLARATION),
        ]
        texts = [path.read_bytes().splitlines() for path in known]
        return all(
            (lab.fixtures / "lab.py").read_bytes().splitlines() in texts for lab in self.labs()
        )

    def refuse_unnamed(self, path: Path) -> None:
        """Raises if `path` lies in this course, which nobody has named."""
        if not path.resolve().is_relative_to(self.root):
            return
        raise GraderError(
            f"{path} lies in a course or kit, whose lab.py would run with your rights. If you "
            f"trust it, give --course {self.root}; if it was handed in, give your own course or "
            f"--course {BUNDLED}"
        )

    def require_named(self, *, is_course_named: bool) -> None:
        """Before a file is written for upload: anyone can read the bundled course's answers."""
        if not is_course_named and self == self.bundled():
            raise GraderError(
                "a file for upload needs its course named: give --course with your course's "
                f"folder, or --course {BUNDLED} for the public labs that come with labgrader"
            )

    def folders(self) -> list[Path]:
        return [self.root / name for name in FOLDERS]

    def lab_names(self) -> list[str]:
        return sorted(path.parent.name for path in self.root.glob("fixtures/*/lab.py"))

    def lab(self, name: str | None) -> LabFolders:
        """The lab of that name. A course of one lab needs no name."""
        names = self.lab_names()
        if not names:
            raise GraderError("no course was found: give --course, or in a kit use `grader check`")
        if name is None and len(names) == 1:
            name = names[0]
        if name is None or name not in names:
            problem = (
                f"there is no lab named {name!r}" if name else "cannot tell which lab is meant"
            )
            raise GraderError(f"{problem}: give --lab with one of {', '.join(names)}")
        return LabFolders(self.root, name)

    def labs(self, name: str | None = None) -> list[LabFolders]:
        """The lab of that name, or all of them."""
        return [self.lab(each) for each in ([name] if name else self.lab_names())]


def zip_name(lab: str) -> str:
    """The name of the zip that `pack` writes. The kit's own zip may have the lab's name."""
    return f"{lab}-hand-in.zip"


def notebook_name(lab: str) -> str:
    """The name of the notebook in a kit that `--notebook` makes."""
    return f"{lab}.ipynb"
