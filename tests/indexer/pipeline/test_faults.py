"""Real jobs, in processes of their own, with faults put in through Python's audit hooks."""

import json
import os
import re
import resource
import shutil
import signal
import subprocess
import sys
import textwrap

import psutil
import pytest
from PIL import Image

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


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
def test_a_signal_to_the_job_alone_leaves_no_child_at_work(job, tmp_path, stop):
    draw_many(tmp_path / "archive", 1)
    (tmp_path / "scratch").mkdir()
    words, environment = job(f"if path.endswith('00.png'): os.mkdir('{tmp_path}/there'); time.sleep(200)")
    with running(*words, env=environment | {"TMPDIR": str(tmp_path / "scratch")}) as process:
        wait_until((tmp_path / "there").exists)
        [child] = psutil.Process(process.pid).children()
        process.send_signal(stop)
        assert process.wait(60) == (143 if stop == signal.SIGTERM else -9)
        wait_until(lambda: not child.is_running() or child.status() == psutil.STATUS_ZOMBIE, 60)
    assert stop == signal.SIGKILL or os.listdir(tmp_path / "scratch") == []


def test_a_page_that_crashes_or_outgrows_the_container_costs_only_itself(job, tmp_path):
    (tmp_path / "archive").mkdir()
    first, *others = [Image.new("L", (40, 40), 255)] * 4
    first.save(tmp_path / "archive" / "set.tif", save_all=True, append_images=others)
    fault = """
        module = sys.modules.get('indexer.extraction')
        if path.endswith('set.tif') and not seen:
            seen.append(module.extract_page)
            def extract_page(name, number, page):
                if number == 2: os.kill(os.getpid(), 11)
                if number == 3: bytes(3 << 30)
                return seen[0](name, number, page)
            module.extract_page = extract_page
    """
    container = 2 << 30, 2 << 30  # Dask takes this limit, which Linux does not enforce, for a cgroup's
    report = json.loads(
        finish(*job(fault), preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_RSS, container)).stdout
    )
    assert report["pages"] == 2
    assert re.fullmatch("page 2: it crashed .*; page 3: reading it ran out of memory", report["skipped"][0]["reason"])
    assert symspot.build(tmp_path / "archive", tmp_path / "index", dry_run=True).changed == ["set.tif"]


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
