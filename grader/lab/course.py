"""Finding a course, and where a lab's files lie in it."""

from pathlib import Path

from msgspec import Struct

from grader.errors import GraderError

PACKAGE = Path(__file__).resolve().parent.parent
FOLDERS = ("reference", "student_template", "fixtures")


class LabFolders(Struct, frozen=True):
    course: Path
    name: str

    @property
    def fixtures(self) -> Path:
        return self.course / "fixtures" / self.name

    @property
    def is_kit(self) -> bool:
        """A kit has a lab's public files only."""
        return not self.reference().is_dir()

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
    def bundled(cls) -> "Course":
        """Inside the package when installed from a wheel, and beside it in a checkout."""
        return cls(PACKAGE if (PACKAGE / "fixtures").is_dir() else PACKAGE.parent)

    @classmethod
    def find(cls, folder: Path | None = None, *, untrusted: Path | None = None) -> "Course":
        """The given folder, else the current one if it is a course, else the bundled course.

        A course's code runs unconfined, so one inside the `untrusted` path is never picked up.
        """
        if folder is not None:
            if not cls(folder).lab_names():
                raise GraderError(f"{folder} is not a course: it has no fixtures/<lab>/lab.py")
            return cls(folder.resolve())
        here = cls(Path.cwd().resolve())
        is_safe = untrusted is None or not here.root.is_relative_to(untrusted.resolve())
        return here if is_safe and here.lab_names() else cls.bundled()

    @classmethod
    def for_student(cls, path: Path, folder: Path | None = None) -> "Course":
        """As `find`, but a solution that lies in a kit is checked by that kit, from anywhere."""
        home = cls((path if path.is_dir() else path.parent).resolve())
        is_kit = (labs := home.labs()) and all(lab.is_kit for lab in labs)
        has_own = bool(cls.bundled().lab_names())
        # An instructor's install does not run the lab.py that came with a student's files.
        course = home if folder is None and is_kit and not has_own else cls.find(folder)
        if not course.lab_names():
            raise GraderError(f"{path} is not in a kit: run this in the kit's folder")
        return course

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
