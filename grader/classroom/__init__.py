"""A whole class: from a platform's download to grades, feedback and the class page."""
