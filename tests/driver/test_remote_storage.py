"""Inputs and outputs on S3 and HTTP servers."""

import functools
import http.server
import os
import subprocess
import sys
import threading

import pytest

import glyphmill
from glyphmill.dataset import lock
from glyphmill.storage.folder import Folder
from support.builds import QUICK_FLAGS, published, run_cli, write_posters
from support.object_store import SECRET, ObjectStore

READ_WITH_WEBDATASET = """
import glyphmill, webdataset
dataset = glyphmill.open_dataset("s3://bucket/set")
read = webdataset.WebDataset(dataset.shard_urls("insertion"), shardshuffle=False)
assert [each["__key__"] for each in read] == [each.key for each in dataset.samples("insertion")] != []
"""


def test_a_build_on_s3_survives_outages_and_a_rerun_only_lists(tmp_path):
    with ObjectStore() as store:
        store.fs.mkdir("bucket")
        for path in write_posters(tmp_path / "in", range(5)):
            store.fs.put_file(str(path), f"bucket/raw/{path.name}")
        build = functools.partial(
            run_cli, "build", "s3://bucket/raw", "--out", "s3://bucket/set", *QUICK_FLAGS, env=store.env
        )

        store.fails = lambda method, path: method == "PUT" and "/work/insertion/" in path
        result = build()
        assert (result.returncode, "Could not write s3://bucket/set/work/" in result.stderr) == (1, True)
        assert "Traceback" not in result.stderr

        store.fails = lambda method, path: path.endswith("poster-3.png")
        result = build()
        assert (result.returncode, "s3://bucket/raw/poster-3.png" in result.stdout) == (1, True)

        store.fails = lambda method, path: False
        result = build()
        assert (result.returncode, "Worked on 1 of 5" in result.stdout) == (0, True)
        assert run_cli("verify", "s3://bucket/set", env=store.env).returncode == 0
        subprocess.run([sys.executable, "-c", READ_WITH_WEBDATASET], env=os.environ | store.env, check=True)

        store.requests.clear()
        assert build().returncode == 0
        assert not [path for _, path in store.requests if "/raw/" in path or path.endswith(".tar")]
        assert {path for method, path in store.requests if method == "PUT"} == {"/bucket/set/.glyphmill/lock"}
        assert not any(SECRET.encode() in data for data in store.fs.cat(store.fs.find("bucket/set")).values())


def test_a_live_lease_refuses_a_second_writer_and_a_dead_one_does_not(monkeypatch):
    monkeypatch.setattr(lock, "BEAT_SECONDS", 0.2)
    folder = Folder("memory://leases")
    with (
        lock.writing(folder),
        pytest.raises(glyphmill.RetryableError, match="Another build"),
        lock.writing(folder),
    ):
        pass
    folder.write(lock.LOCK, b"a killed build's")
    with lock.writing(folder) as check_held:
        check_held()
        monkeypatch.setattr(lock, "BEAT_SECONDS", 60)
        threading.Event().wait(0.5)
        folder.write(lock.LOCK, b"taken over")
        with pytest.raises(glyphmill.RetryableError):
            check_held()


def test_no_credential_of_a_url_reaches_the_dataset_or_the_log(tmp_path):
    write_posters(tmp_path / "site", [0])
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path / "site")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        host = f"127.0.0.1:{server.server_port}"
        urls = [
            f"http://me:hunter2@{host}/{name}?X-Amz-Signature=hunter3"
            for name in ("poster-0.png", "gone.png")
        ]
        (tmp_path / "list.csv").write_text("\n".join(["path", *urls]))
        arguments = ["build", tmp_path / "list.csv", "--out", tmp_path / "out", *QUICK_FLAGS]
        first = run_cli(*arguments)
        server.shutdown()
    dataset = glyphmill.open_dataset(tmp_path / "out")
    assert {sample.labels.source for sample in dataset} == {f"http://{host}/poster-0.png"}
    stored = [path.read_bytes() for path in (tmp_path / "out").rglob("*") if path.is_file()]
    tables = [str(dataset.table(name).to_pylist()).encode() for name in ("rejects", "splits")]

    before = published(tmp_path / "out")
    second = run_cli(*arguments)  # a server that is down says nothing of its files
    assert (first.returncode, second.returncode, published(tmp_path / "out")) == (0, 0, before)
    logs = [
        (result.stdout + result.stderr).encode()
        for result in (first, second, run_cli("build", urls[0], "--out", tmp_path / "b"))
    ]
    assert not any(b"hunter" in data for data in [*stored, *tables, *logs])
