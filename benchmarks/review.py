"""How soon the next answer shows after a mark, in Chromium: python benchmarks/review.py [STUDENTS]

Nine of the ten questions are marked already, and the server updates the grades meanwhile.
"""

import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from classes import COURSE, LAB, polynomial_solutions
from playwright.sync_api import Page, sync_playwright

import grader
from grader.authoring.samples import sample_answers
from grader.lab.reading import read_declaration

MARKS, LONGEST_PAUSE_SECONDS, GOAL_SECONDS = 100, 1.5, 0.2
QUESTIONS = read_declaration(LAB).questions
# From the key's event until the frame that holds the next answer has been drawn.
TIMER = """() => {
    window.shown = new Promise((resolve) => addEventListener("keydown", (key) => {
        new MutationObserver((_, observer) => {
            observer.disconnect();
            const done = () => resolve(performance.now() - key.timeStamp);
            requestAnimationFrame(() => setTimeout(done));
        }).observe(document.body, { childList: true });
    }, { once: true, capture: true }));
}"""


def graded_class(folder: Path, size: int) -> Path:
    sheet, marks = ["Identifier,Full name,Grade,Maximum Grade"], ["id,question,points,comment"]
    for number, code in enumerate(polynomial_solutions(size, seed=0), 1):
        own = folder / "class" / f"Student {number}_{number}_assignsubmission_file"
        own.mkdir(parents=True)
        (own / "content.py").write_text(code, "utf-8")
        (own / "answers.md").write_text(sample_answers(LAB, QUESTIONS, number), "utf-8")
        sheet.append(f"Participant {number},Student {number},,10")
        marks += [f"Student {number}_{number},{each.name},0.5,Say why." for each in QUESTIONS[1:]]
    out = folder / "out"
    (out / "marks").mkdir(parents=True)
    (out / "marks" / "Ala.csv").write_text("\n".join(marks), "utf-8")
    (out / "adjustments.yaml").write_text("review_max: 4\n", "utf-8")
    (folder / "sheet.csv").write_text("\n".join(sheet), "utf-8")
    for _ in range(2):  # the second run notes which answers the marks are for
        grader.batch(folder / "class", out, course=COURSE.root, gradebook=folder / "sheet.csv")
    return out


def marking_times(page: Page, count: int) -> list[float]:
    rng, times = random.Random(0), []
    for _ in range(count):
        time.sleep(rng.uniform(0, LONGEST_PAUSE_SECONDS))
        page.evaluate(TIMER)
        page.keyboard.press("t")
        times.append(page.evaluate("window.shown") / 1000)
    return times


def main(size: int) -> int:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        out = graded_class(Path(folder), size)
        command = [sys.executable, "-m", "grader", "review", str(out), "--no-browser"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                link = server.stdout.readline().split()[1]
                browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
                page = browser.new_page()
                page.goto(f"{link}Ala/questions/{QUESTIONS[0].name}")
                times = marking_times(page, min(MARKS, size - 1))
                marked = time.monotonic()
                while "up to date" not in page.request.get(f"{link}Ala/status").text():
                    time.sleep(0.05)
                followed = time.monotonic() - marked
            finally:
                server.kill()
    median, slow = statistics.median(times), statistics.quantiles(times, n=20)[-1]
    print(f"{size} students, {len(times)} marks of one keystroke each")
    print(
        f"The next answer: median {median:.3f} s, 95% within {slow:.3f} s, most {max(times):.3f} s"
    )
    print(f"The grades and the files for upload followed the last mark after {followed:.1f} s")
    return int(slow > GOAL_SECONDS)


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 1000))
