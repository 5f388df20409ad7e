"""`python -m grader.hosting grade|verify HOME`, as the bundle's scripts call it."""

import sys
from pathlib import Path

from grader.errors import GraderError
from grader.hosting.container import grade, verify

if __name__ == "__main__":
    action, home = sys.argv[1:]
    try:
        {"grade": grade, "verify": verify}[action](Path(home).resolve())
    except GraderError as error:
        sys.exit(f"grader: {error}")
