"""Which `while` loop does not end. Octave cannot say where it is, so each loop times itself."""

from grader.backends.octave.parsing import parse

ENDLESS = "labgrader:endless"
WATCH = "labgrader_loop"
WATCH_SOURCE = f"""function goes_on = {WATCH}(loop, seconds)
  % With `seconds`, the loop is about to start. Without, it is about to test its condition.
  persistent deadlines
  if nargin == 2
    deadlines(loop) = cputime() + seconds;
  elseif cputime() > deadlines(loop)
    error('{ENDLESS}', 'it does not end');
  end
  goes_on = true;
end
"""


def with_watched_loops(files: dict[str, str], seconds: float) -> dict[str, str] | None:
    """The files, with each of the student's `while` loops made to raise after so long, if any."""
    watched, count = {f"course/{WATCH}.m": WATCH_SOURCE}, 0
    for path, text in files.items():
        statements = parse(text).statements if path.startswith("student/") else []
        for start in reversed([each.start for each in statements if each.tokens[0] == "while"]):
            count += 1
            # `&` binds so that the condition keeps its meaning without brackets.
            header = f"{WATCH}({count}, {seconds}); while {WATCH}({count}) & "
            text = text[:start] + header + text[start + len("while") :]
        watched[path] = text
    return watched if count else None
