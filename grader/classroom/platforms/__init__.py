"""Downloads and gradebooks, as Moodle, Canvas, Gradescope and plain folders have them."""

from grader.classroom.platforms import canvas, moodle

FEEDBACK_NAMES = {moodle.NAME: moodle.feedback_name, canvas.NAME: canvas.feedback_name}
"""For each platform that takes a zip of reports: what it wants a student's report to be called."""
