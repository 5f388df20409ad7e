"""The fork server's rehearsal, whose failure would show only as slowness."""

import io
import json
import sys

from grader.worker import wire
from grader.worker.warming import rehearse


def test_the_rehearsal_runs_to_its_end_and_leaves_no_import_hook():
    replies, hooks = io.BytesIO(), list(sys.meta_path)
    rehearse(replies)
    replies.seek(0)
    _, lacking, loaded, called = (json.loads(wire.receive(replies)[0]) for _ in range(4))
    assert (lacking, loaded["errors"], called["errors"]) == (None, [], {})
    assert len(called["values"][0]["tuple"]) == 3
    assert sys.meta_path == hooks
