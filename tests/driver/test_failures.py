"""Kills, crashes and full disks."""

import resource
import shutil
import time

import pytest

import glyphmill
from glyphmill.stages.worker_pool import WorkerLost, WorkerPool
from support.builds import QUICK_FLAGS, published, reasons, run_cli, with_hook, write_posters

pytestmark = pytest.mark.xdist_group("failures")
FLAGS = [*QUICK_FLAGS, "--splits", "0.5,0,0.5", "--set", "batch_sources=3"]


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    root = tmp_path_factory.mktemp("unbroken")
    posters = write_posters(root / "in", range(4))
    assert run_cli("build", *posters, "--out", root / "out", *FLAGS, "--workers", 1).returncode == 0
    return posters, root / "out"


def killed_at(tmp_path, event, name):
    code = f"if event == {event!r} and any({name!r} in str(a) for a in args[:2]): os.killpg(0, 9)"
    return {"env": with_hook(tmp_path / "hook", code), "start_new_session": True}


def test_killed_builds_end_as_an_unbroken_one_whatever_the_workers_and_order(unbroken, tmp_path):
    posters, reference = unbroken
    arguments = ["build", *reversed(posters), "--out", tmp_path / "out", *FLAGS, "--workers", 2]
    for name in ("work/replacement", "-000000.tar", "manifest.json", "splits/part-000001"):
        assert run_cli(*arguments, **killed_at(tmp_path, "os.rename", name)).returncode == -9
        whole = {k: v for k, v in published(tmp_path / "out").items() if k.endswith((".tar", ".parquet"))}
        assert whole.items() <= published(reference).items()
    assert glyphmill.verify(tmp_path / "out") == []
    assert run_cli(*arguments).returncode == 0
    assert published(tmp_path / "out") == published(reference)
    assert not list((tmp_path / "out/.glyphmill/unfinished").iterdir())


def test_a_killed_overwrite_leaves_a_whole_dataset_and_no_strays(unbroken, tmp_path):
    posters, reference = unbroken
    out = shutil.copytree(reference, tmp_path / "out")
    arguments = ["build", *posters, "--out", out, *FLAGS, "--workers", 1]
    replacing = [*arguments, "--seed", 5, "--overwrite"]
    assert run_cli(*replacing, **killed_at(tmp_path, "os.rename", "manifest.json")).returncode == -9
    assert glyphmill.verify(out) == []
    assert run_cli(*arguments).returncode == 0
    assert published(out) == published(reference)

    assert run_cli(*replacing, **killed_at(tmp_path, "os.remove", "out/replacement/")).returncode == -9
    assert run_cli(*replacing).returncode == 0
    listed = {file.path for file in glyphmill.open_dataset(out).manifest.files}
    assert set(published(out)) == listed | {"README.md", "manifest.json"}


def test_a_full_disk_is_a_clear_error_and_the_rerun_completes(unbroken, tmp_path):
    posters, reference = unbroken
    arguments = ["build", *posters, "--out", tmp_path / "out", *FLAGS, "--workers", 1]
    result = run_cli(
        *arguments, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))
    )
    assert result.returncode == 1
    assert "Could not write" in result.stderr
    assert "Traceback" not in result.stderr
    assert run_cli(*arguments).returncode == 0
    assert published(tmp_path / "out") == published(reference)


def test_a_crash_in_native_code_costs_one_source(unbroken, tmp_path):
    crash = "if event == 'open' and str(args[0]).endswith('poster-1.png'): __import__('ctypes').string_at(0)"
    result = run_cli(
        "annotate", *unbroken[0], "--out", tmp_path / "out", env=with_hook(tmp_path / "hook", crash)
    )
    assert result.returncode == 0
    assert reasons(glyphmill.open_dataset(tmp_path / "out")) == {"poster-1.png": "crashed"}


def test_a_worker_that_hangs_is_stopped_and_replaced():
    workers = WorkerPool()
    with pytest.raises(WorkerLost) as loss:
        workers.call(time.sleep, 600, timeout=1)
    assert (loss.value.reason, loss.value.retryable) == ("timed_out", True)
    assert workers.call(abs, -3, timeout=120) == 3
    workers.close()


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["nowhere.png"], 2, "does not exist"),
        (["."], 1, "No clips or posters"),
        ([".", "--set", "replacment.pairs_per_poster=3"], 2, "Did you mean 'replacement.pairs_per_poster'"),
        ([".", "--preset", "paper"], 2, "needs both servers"),
    ],
)
def test_wrong_usage_is_named_before_anything_is_written(tmp_path, arguments, status, message):
    result = run_cli("build", *arguments, "--out", "out", cwd=tmp_path)
    assert (result.returncode, message in result.stderr, "Traceback" in result.stderr) == (
        status,
        True,
        False,
    )
    assert not (tmp_path / "out").exists()
