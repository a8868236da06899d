"""Real jobs, in processes of their own, with faults put in through Python's audit hooks."""

import json
import os
import resource
import shutil
import signal
import subprocess
import sys
import textwrap

import pytest

import symspot
from indexer.store.manifest import last_commit
from tests.archives import draw, draw_many, drawings_hit, hits_in
from tests.services import running, wait_until

WRITES = "event in ('os.rename', 'os.remove', 'os.rmdir') or (event == 'open' and details[2] & os.O_WRONLY)"


@pytest.fixture
def job(tmp_path):
    """Give the words and the environment of a job, all of whose processes run `fault` at each audited event."""

    def describe(fault="pass", *options):
        (tmp_path / "hooks").mkdir(exist_ok=True)
        (tmp_path / "hooks" / "sitecustomize.py").write_text(
            "import os, sys, time\nseen = []\ndef hook(event, details):\n"
            "    path = str(details[0]) if event.startswith(('open', 'os.r')) else ''\n"
            f"{textwrap.indent(textwrap.dedent(fault), '    ')}\nsys.addaudithook(hook)\n"
        )
        words = [sys.executable, "-m", "symspot", "index", tmp_path / "archive", tmp_path / "index", "--workers", "1"]
        path = os.pathsep.join(filter(None, [str(tmp_path / "hooks"), os.environ.get("PYTHONPATH")]))
        return [*words, "--format", "json", *options], os.environ | {"PYTHONPATH": path, "PYTHONDONTWRITEBYTECODE": "1"}

    return describe


def finish(words, environment, **options):
    return subprocess.run(
        words, env=environment, capture_output=True, text=True, timeout=300, start_new_session=True, **options
    )


def test_files_that_crash_hang_or_change_are_named_and_the_rest_indexed(job, tmp_path, demo):
    draw_many(tmp_path / "archive", 7)
    fault = f"""
        if path.endswith('01.png'): os.kill(os.getpid(), 11)
        if path.endswith('03.png'): 10 ** 10 ** 10  # it never lets go of the GIL
        if path.endswith('04.png') and event == 'open': os.utime(path)
        if path.endswith('05.png') and not os.path.exists('{tmp_path}/once'):
            os.mkdir('{tmp_path}/once'); os.kill(os.getpid(), 9)
    """
    done = finish(*job(fault, "--timeout", "4"))
    reasons = {row["drawing"]: row["reason"] for row in json.loads(done.stdout)["skipped"]}
    assert done.returncode == 3
    assert "crashed" in reasons["01.png"] and "over 4 s" in reasons["03.png"] and "changed while" in reasons["04.png"]
    assert drawings_hit(tmp_path / "index", demo.valve) == ["00.png", "02.png", "05.png", "06.png"]


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_job_keeps_its_finished_work(job, tmp_path, demo, stop):
    draw_many(tmp_path / "archive", 64)
    words, environment = job(f"if path.endswith('50.png'): os.mkdir('{tmp_path}/there'); time.sleep(200)")
    with running(*words, env=environment, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process:
        wait_until((tmp_path / "there").exists)
        with pytest.raises(symspot.StoreError, match="another job"):
            symspot.build(tmp_path / "archive", tmp_path / "index")
        finished = len(list(tmp_path.glob("index/shards/*/shard.json")))
        os.killpg(process.pid, stop)
        assert process.wait(60) != 0
    report = symspot.build(tmp_path / "archive", tmp_path / "index", workers=1)
    assert (report.read, len(report.added)) == (64 - 32 * finished, 64)
    assert len(drawings_hit(tmp_path / "index", demo.valve)) == 64


def test_a_full_disk_keeps_the_last_commit(job, tmp_path, demo):
    symspot.build(draw_many(tmp_path / "archive", 1), tmp_path / "index")
    shutil.copy(demo.archive / "plot.png", tmp_path / "archive")
    done = finish(*job(), preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (8000, 8000)))
    assert done.returncode == 1
    assert "cannot be written: file too large" in done.stderr and "Traceback" not in done.stderr
    verdict = symspot.verify(tmp_path / "index")
    assert (verdict.commit, verdict.damage, verdict.leftovers) == (1, [], 0)
    assert symspot.build(tmp_path / "archive", tmp_path / "index").added == ["plot.png"]


def test_a_kill_at_each_write_of_a_commit_leaves_one_commit_or_the_other(job, tmp_path, demo):
    archive, index, prepared = tmp_path / "archive", tmp_path / "index", tmp_path / "prepared"
    symspot.build(draw_many(archive, 1), index)
    old = hits_in(index, demo.valve)
    draw(archive / "00.png", 9)
    for file in ("postings.parquet", "shard.json", ".draft"):  # two half-written shards, then a whole one
        killed = finish(
            *job(f"if event == 'open' and path.endswith('{file}') and details[2] & os.O_WRONLY: os.killpg(0, 9)")
        )
        assert (killed.returncode, symspot.verify(index).damage) == (-9, [])
    assert symspot.verify(index).leftovers == 3
    index.rename(prepared)
    commits, step = [], 0
    while True:
        shutil.rmtree(index, ignore_errors=True)
        shutil.copytree(prepared, index)
        fault = f"if ({WRITES}) and '/dev/' not in path: seen.append(path); len(seen) > {step} and os.killpg(0, 9)"
        if finish(*job(fault)).returncode == 0:
            break
        commits.append(last_commit(index))
        assert symspot.verify(index).damage == []
        assert (hits_in(index, demo.valve) == old) == (commits[-1] == 1)
        assert symspot.build(archive, index).read == 0
        assert hits_in(index, demo.valve) != old
        assert (symspot.verify(index).leftovers, list(index.glob("manifests/*.draft"))) == (0, [])
        step += 1 if commits.count(2) < 3 else 12  # the rest are the files of dropped shards, one by one
    assert commits[:2] == [1, 1] and commits[-1] == 2
