"""Downloads and gradebooks, as Moodle, Canvas, Gradescope and plain folders have them."""

from grader.classroom.platforms import canvas, gradescope, moodle

DOWNLOAD_READERS = (gradescope.read_entries, moodle.read_entries, canvas.read_entries)
"""The first that finds any entries reads the download."""
WITH_UPLOADS = {platform.NAME: platform for platform in (moodle, canvas)}
"""They take grades and feedback: each has `is_header`, `read_gradebook` and `feedback_name`."""
