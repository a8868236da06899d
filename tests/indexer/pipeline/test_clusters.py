import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest
from distributed import Client, Security

import symspot
from indexer.locations import create, read
from indexer.pipeline.cluster_file import read_cluster
from indexer.pipeline.clusters import kubernetes_resource
from indexer.store.commits import commit, writing
from indexer.store.manifest import read_manifest
from tests.archives import draw, draw_many, hits_in
from tests.services import dask_scheduler, dask_worker, free_port, kill, wait_until

ROOT = Path(__file__).parents[3]


def test_from_s3_to_s3_on_a_stock_cluster_that_loses_a_worker(s3_server, bucket, tmp_path, demo):
    archive = draw_many(tmp_path / "archive", 40)
    (archive / "00.png").rename(archive / "plan [1] é*.png")
    for path in archive.iterdir():
        s3_server.pipe_file(f"{bucket}/drawings/{path.name}", path.read_bytes())
    with dask_scheduler() as address, dask_worker(address), dask_worker(address) as doomed, Client(address) as client:
        client.wait_for_workers(2)
        with ThreadPoolExecutor() as thread:
            job = thread.submit(symspot.build, f"{bucket}/drawings/", f"{bucket}/index", cluster=address)
            wait_until(lambda: sum(map(bool, client.call_stack().values())) == 2 or job.done())
            assert not job.done()
            kill(doomed)
            assert (job.result().drawings, job.result().skipped) == (40, [])
        symspot.build(archive, tmp_path / "index", workers=1)
        assert hits_in(f"{bucket}/index", demo.valve) == hits_in(tmp_path / "index", demo.valve) != []

        s3_server.mv(f"{bucket}/drawings/01.png", f"{bucket}/drawings/moved.png")
        s3_server.rm_file(f"{bucket}/drawings/02.png")
        report = symspot.build(f"{bucket}/drawings", f"{bucket}/index", cluster=address)
        assert (report.renamed, report.deleted, report.read) == ({"01.png": "moved.png"}, ["02.png"], 0)
        assert symspot.compact(f"{bucket}/index", cluster=address).shards == 1
    verdict = symspot.verify(f"{bucket}/index")
    assert (verdict.damage, verdict.leftovers) == ([], 0)
    with pytest.raises(symspot.StoreError, match="not an index"):
        symspot.build(archive, f"{bucket}/drawings")
    with pytest.raises(symspot.DrawingError, match="no such file or folder"):
        symspot.build(f"{bucket}/nothing", f"{bucket}/index")


def test_of_two_jobs_on_s3_the_later_commit_fails(bucket, tmp_path, demo):
    index = f"{bucket}/index"
    with writing(index) as base:
        symspot.build(draw_many(tmp_path, 1), index)
        with pytest.raises(symspot.StoreError, match="another job"):
            commit(index, replace(base, archive="elsewhere"))
    assert (read_manifest(index).archive, len(hits_in(index, demo.valve))) == (str(tmp_path), 1)
    create(f"{bucket}/once", b"first")
    with pytest.raises(FileExistsError):
        create(f"{bucket}/once", b"second")
    assert read(f"{bucket}/once") == b"first"


def test_a_missing_bucket_is_named_and_not_made(s3_server, demo):
    with pytest.raises(symspot.StoreError, match="s3://no-such-bucket/index cannot be read: The specified bucket"):
        symspot.build(demo.archive, "s3://no-such-bucket/index")
    assert not s3_server.exists("no-such-bucket")


def test_a_scheduler_with_tls(tmp_path):
    keys = Security.temporary()
    (tmp_path / "cert.pem").write_text(keys.tls_client_cert)
    (tmp_path / "key.pem").write_text(keys.tls_client_key)
    tls = "--tls-ca-file", tmp_path / "cert.pem", "--tls-cert", tmp_path / "cert.pem", "--tls-key", tmp_path / "key.pem"
    with dask_scheduler(*tls, protocol="tls") as address, dask_worker(address, *tls):
        files = "{ca_file: cert.pem, certificate: cert.pem, key: key.pem}"
        (tmp_path / "cluster.yaml").write_text(f"kind: scheduler\naddress: {address}\ntls: {files}")
        draw(tmp_path / "a.png", 0)
        assert symspot.build(tmp_path / "a.png", tmp_path / "index", cluster=tmp_path / "cluster.yaml").pages == 1


def test_unfit_workers_are_refused_before_any_work(s3_server, bucket, tmp_path, demo):
    other = tmp_path / "other"
    shutil.copytree(ROOT / "indexer", other / "indexer", ignore=shutil.ignore_patterns("__pycache__"))
    with (other / "indexer" / "extraction.py").open("a") as source:
        source.write("# another version\n")
    cases = [
        ({"cwd": other, "env": os.environ | {"PYTHONPATH": str(other)}}, "another version of symspot"),
        ({"env": os.environ | {"AWS_SECRET_ACCESS_KEY": "wrong"}}, f"cannot see {bucket}/index"),
    ]
    for settings, message in cases:
        with (
            dask_scheduler() as address,
            dask_worker(address, **settings),
            pytest.raises(symspot.ClusterError, match=message),
        ):
            symspot.build(demo.archive, f"{bucket}/index", cluster=address)
    assert s3_server.find(f"{bucket}/index/shards") == []


def test_a_scheduler_that_is_not_there_is_named(demo, tmp_path, monkeypatch):
    monkeypatch.setattr("indexer.pipeline.clusters.CONNECT_SECONDS", 0.3)
    with pytest.raises(symspot.ClusterError, match="cannot be started or reached"):
        symspot.build(demo.archive, tmp_path / "index", cluster=f"127.0.0.1:{free_port()}")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("kind: local\nwokers: 2", "unknown key wokers; did you mean workers"),
        ("kind: slurm\njobs: 1\ncores: 1\nmemory: 2 GB\nwalltime: 10:00:00", "walltime must be text"),
        ("kind: slurm\njobs: 1", "cores and memory must be given"),
        ("kind: local\nworkers: 0", "from 1"),
        ("kind: scheduler\naddress: a:1\ntls: {ca: x}", "tls: unknown key ca"),
        ("kind: pbs", "one of local, scheduler"),
        ("", "needs a line `kind:`"),
        ("kind: [", "not YAML"),
    ],
)
def test_a_wrong_cluster_file_is_refused_before_anything_is_written(demo, tmp_path, text, message):
    (tmp_path / "cluster.yaml").write_text(text)
    with pytest.raises(symspot.UsageError, match=message):
        symspot.build(demo.archive, tmp_path / "index", cluster=tmp_path / "cluster.yaml")
    assert not (tmp_path / "index").exists()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_cluster_file_reads_the_same_however_it_is_saved(tmp_path, encoding, line_end):
    lines = ["kind: slurm  # Düsseldorf", "jobs: 2", "cores: 1", "memory: 2 GB", "account: études"]
    (tmp_path / "cluster.yaml").write_bytes(line_end.join(lines).encode(encoding))
    expected = {"kind": "slurm", "jobs": 2, "cores": 1, "memory": "2 GB", "account": "études"}
    assert read_cluster(tmp_path / "cluster.yaml") == expected


def test_the_shipped_cluster_files_are_valid(tmp_path):
    shutil.copytree(ROOT / "cluster_configs", tmp_path, dirs_exist_ok=True)
    (tmp_path / "certificates").mkdir()
    for name in ("ca.pem", "client.pem", "client.key"):
        (tmp_path / "certificates" / name).touch()
    settings = {path.stem: read_cluster(path) for path in tmp_path.glob("*.yaml")}
    assert [settings[kind]["kind"] for kind in settings] == list(settings) and len(settings) == 4
    cluster = kubernetes_resource(settings["kubernetes"])["spec"]
    assert (cluster["worker"]["replicas"], cluster["scheduler"]["service"]["type"]) == (8, "ClusterIP")


def test_no_message_shows_a_password():
    done = subprocess.run(
        [sys.executable, "-m", "symspot", "verify", "odd://user:secret@place/index"], capture_output=True, text=True
    )
    assert (done.returncode, "odd://place/index" in done.stderr, "secret" in done.stderr) == (2, True, False)
