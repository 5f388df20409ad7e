"""A graded class as the last batch left it, copied into memory so that the folder stays free."""

from functools import cached_property
from pathlib import Path

from grader.classroom.folder import DATABASE
from grader.classroom.platforms.entries import Entry
from grader.classroom.store import RawResult, Store
from grader.classroom.written import NOTHING_WRITTEN, Written
from grader.errors import GraderError
from grader.reports.wording import exact
from grader.results import Hold, Result
from grader.submission.sources import read_submission


class GradedClass:
    def __init__(self, stored: Store) -> None:
        self.store = stored.copy_in_memory()
        run = self.store.runs.get("last")
        intake = self.store.intakes.get("last") if run and run.id else None
        if run is None or intake is None:
            raise GraderError(
                f"the last batch in {stored.path.parent} did not finish, or is from an earlier "
                "release: run `grader batch` again"
            )
        self.run, self.intake, self.lab = run, intake, intake.lab
        self._digests: dict[tuple[str, str], str] = {}

    def raw_result(self, entry: Entry) -> RawResult:
        """A decision can bring in someone who has no files, and whom no batch has graded."""
        if entry.items or self.store.raw_results.get(entry.id):
            return self.store.raw_result(entry.id)
        result = Result(
            lab=self.lab.name,
            title=self.lab.title,
            submission=entry.id,
            score=None,
            max_score=float(sum(map(exact, self.lab.points.values()))),
            outcome="needs_review",
            hold=Hold.FILES,
            reason=entry.why_empty or "it has no code files",
        )
        return RawResult(result, read_submission(entry.upload()), b"")

    @cached_property
    def _written(self) -> dict[str, Written]:
        return {id: self.store.raw_result(id).written for id in self.store.raw_results.ids()}

    def written(self, id: str) -> Written:
        return self._written.get(id, NOTHING_WRITTEN)

    def digest_of_answer(self, id: str, question: str) -> str:
        if (id, question) not in self._digests:
            self._digests[id, question] = self.written(id).digest(question)
        return self._digests[id, question]


def read_graded_class(out: Path, known: GradedClass | None = None) -> GradedClass:
    """The `known` one, unless a batch has run since. Raises while one is running."""
    if not (out / DATABASE).is_file():
        raise GraderError(f"{out} holds no graded class: give the --out folder of `grader batch`")
    with Store(out).open_to_read() as store:
        run = store.runs.get("last")
        return known if known and run and run.id == known.run.id else GradedClass(store)
