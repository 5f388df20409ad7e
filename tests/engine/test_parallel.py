"""Spreading work over several processes."""

import time
from contextlib import ExitStack, closing

from grader.pipeline.parallel import as_finished, parallel_map

RESOURCES = [ExitStack(), ExitStack()]


def test_a_slow_item_holds_up_no_other(tmp_path):
    def work(resource, number):
        while number == 0 and not (tmp_path / "go").exists():
            time.sleep(0.01)
        return -number

    answers = {}
    for index, answer in as_finished(work, range(400), RESOURCES):
        answers[index] = answer
        if len(answers) == 390:
            (tmp_path / "go").touch()
    assert answers == {number: -number for number in range(400)}


def test_answers_do_not_pile_up_while_the_caller_is_busy(tmp_path):
    def work(resource, number):
        (tmp_path / str(number)).touch()

    with closing(as_finished(work, range(1000), RESOURCES)) as answers:
        next(answers)
        time.sleep(0.2)
        assert len(list(tmp_path.iterdir())) < 100


def test_a_map_keeps_the_order():
    delays = [0.1, 0, 0.02, 0.01]
    assert parallel_map(lambda _, delay: time.sleep(delay) or delay, delays, RESOURCES) == delays
