"""Commit times count for lateness, and nothing in a student's repository runs."""

import os
import subprocess
import zlib
from datetime import UTC, datetime

import pytest
from classes import DOUBLES, grades, run_batch
from helpers import needs, write

from grader.classroom.platforms import checkouts
from grader.classroom.platforms.checkouts import commit_time

pytestmark = needs("git")

LATE = "late:\n  deadline: 2026-10-05 23:59\n  time_zone: Europe/Warsaw\n  penalty: 10%\n"
NOON = "2026-10-05T12:00:00+00:00"


def git(folder, *arguments, time=NOON):
    env = {"PATH": os.environ["PATH"], "GIT_COMMITTER_DATE": time, "GIT_AUTHOR_DATE": NOON}
    command = ["git", "-c", "user.name=A", "-c", "user.email=a@example.org", *map(str, arguments)]
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, check=True)
    return done.stdout.strip()


def checkout(folder, *times):
    git(write(folder, {"a.py": DOUBLES}), "init")
    for time in times:
        git(folder, "commit", "--allow-empty", "-m", "work\n\ncommitter A <a> 1 +0000", time=time)
    return folder


def test_the_last_commit_counts_in_the_courses_zone(tmp_path):
    checkout(tmp_path / "class/punctual", NOON, "2026-10-06T06:59:30+09:00")
    checkout(tmp_path / "class/late", NOON, "2026-10-05T22:01:00+00:00")
    checkout(tmp_path / "class/no commit")
    checkout(tmp_path, "2027-01-01T12:00:00+00:00")  # the instructor's own, around the class
    write(tmp_path, {"class/plain/a.py": DOUBLES, "out/adjustments.yaml": LATE})
    assert "no commit, plain: its time of handing in is not known" in run_batch(tmp_path)
    expected = {"punctual": "1/1", "late": "0.9/1", "no commit": "1/1", "plain": "1/1"}
    assert grades(tmp_path / "out") == expected
    assert "Handed in 2026-10-06 00:01" in (tmp_path / "out/feedback/late.html").read_text("utf-8")


def test_packed_shallow_and_detached_checkouts_are_read(tmp_path):
    second = datetime(2026, 10, 7, tzinfo=UTC)
    origin = checkout(tmp_path / "origin", NOON, second.isoformat())
    git(origin, "gc")
    git(tmp_path, "clone", "--depth=1", origin.as_uri(), "shallow")
    assert commit_time(origin) == commit_time(tmp_path / "shallow") == second
    git(origin, "checkout", "HEAD~")
    assert commit_time(origin) == datetime.fromisoformat(NOON)


def test_the_repositorys_settings_are_never_used(tmp_path):
    folder, trace = checkout(tmp_path / "ala", NOON), tmp_path / "ran"
    # With these settings, git runs the command to fetch a commit that it lacks.
    git(folder, "config", "core.repositoryformatversion", "1")
    git(folder, "config", "extensions.partialClone", "origin")
    git(folder, "config", "remote.origin.url", folder)
    git(folder, "config", "remote.origin.uploadpack", f"touch {trace} #")
    assert commit_time(folder) == datetime.fromisoformat(NOON)
    write(folder, {".git/HEAD": "1" * 40})
    assert commit_time(folder) is None
    assert not trace.exists()


def test_a_config_that_git_could_not_even_parse_does_no_harm(tmp_path):
    folder = write(checkout(tmp_path / "ala", NOON), {".git/config": "[[["})
    assert commit_time(folder) == datetime.fromisoformat(NOON)


@pytest.mark.parametrize("damage", ["link", "pointer", "pipe", "huge", "garbage"])
def test_an_odd_repository_has_no_time(tmp_path, monkeypatch, damage):
    monkeypatch.setattr(checkouts, "SECONDS", 1)
    folder = checkout(tmp_path / "ala", NOON)
    name, text = git(folder, "rev-parse", "HEAD"), git(folder, "cat-file", "commit", "HEAD")
    commit = folder / ".git/objects" / name[:2] / name[2:]
    if damage in ("link", "pointer"):
        (folder / ".git").rename(tmp_path / "elsewhere")
    else:
        commit.unlink()
    if damage == "link":
        (folder / ".git").symlink_to(tmp_path / "elsewhere")
    elif damage == "pointer":
        write(folder, {".git": f"gitdir: {tmp_path / 'elsewhere'}"})
    elif damage == "pipe":
        os.mkfifo(commit)
    elif damage == "huge":
        body = text.encode().ljust(20 << 20)
        commit.write_bytes(zlib.compress(b"commit %d\0" % len(body) + body))
    else:
        commit.write_bytes(b"garbage")
    assert commit_time(folder) is None
