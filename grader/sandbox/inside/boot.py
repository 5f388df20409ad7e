"""The script that starts a fork server or a single worker, in a Python that may lack `grader`.

boot.py fork CONTROL_DESCRIPTOR SERVICE ARGUMENT...
boot.py single MEMORY SERVICE ARGUMENT...
"""

import importlib.util
import os
import sys
from importlib import import_module
from pathlib import Path

OLDEST_PYTHON = (3, 9)


def main(mode: str, number: str, service: str, *arguments: str) -> None:
    if sys.version_info < OLDEST_PYTHON:
        sys.exit("it must be Python {}.{} or newer".format(*OLDEST_PYTHON))
    _import_package(Path(sys.path.pop(0)).parent.parent)
    if mode == "fork":
        import_module("grader.sandbox.inside.forking").main(int(number), service, arguments)
    else:
        _be_single_worker(int(number), service, *arguments)


def _import_package(folder: Path) -> None:
    """By its location: putting the package's parent on the path would expose its neighbours."""
    spec = importlib.util.spec_from_file_location("grader", folder / "__init__.py")
    assert spec is not None
    assert spec.loader is not None
    sys.modules["grader"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["grader"])


def _be_single_worker(memory: int, service: str, *arguments: str) -> None:
    """Its standard streams become the channel to the grader, out of reach of `print`."""
    module = import_module(service)
    requests, replies = os.dup(0), os.dup(1)
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1, 2):
        os.dup2(nowhere, stream)
    ready = module.Service(requests, replies, arguments)
    if sys.platform == "linux":
        import_module("grader.sandbox.inside.lockdown").Lockdown(memory).limit_resources()
    os.write(replies, b"%d\n" % os.getpid())
    ready.run()


if __name__ == "__main__":
    main(*sys.argv[1:])
