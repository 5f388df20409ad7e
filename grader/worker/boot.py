"""The script that starts a worker or a fork server, under an interpreter that may lack `grader`."""

import gc
import importlib.util
import sys
from pathlib import Path


def main() -> None:
    gc.set_threshold(20_000)  # most workers end before a collection would free anything
    package = Path(sys.path.pop(0)).parent
    # Loaded by location: putting the package's parent on the path would expose its neighbours.
    spec = importlib.util.spec_from_file_location("grader", package / "__init__.py")
    assert spec is not None
    assert spec.loader is not None
    sys.modules["grader"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["grader"])
    importlib.import_module(f"grader.worker.{sys.argv[1]}").main(*sys.argv[2:])


if __name__ == "__main__":
    main()
