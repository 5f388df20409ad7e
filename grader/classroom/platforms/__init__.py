"""Downloads and gradebooks, as Moodle, Canvas, Gradescope and plain folders have them."""
