"""The same graph on Dask, in a pipeline of the user's, and what the local runner listens on."""

import os
import signal
import subprocess
import time
from contextlib import suppress

import apache_beam as beam
import psutil
from apache_beam.testing.util import assert_that, equal_to

import glyphmill
from glyphmill.stages import Annotate, Identify, ReadAnnotations
from glyphmill.synthetic.posters import small_poster
from support.builds import QUICK_FLAGS, command, published, write_posters
from support.cluster import dask_cluster


def test_dask_with_a_killed_worker_equals_a_local_run_that_listens_nowhere(tmp_path):
    write_posters(tmp_path / "in", range(8))
    arguments = ["build", tmp_path / "in", *QUICK_FLAGS, "--splits", "0.5,0,0.5", "--out"]
    local = psutil.Popen(command(*arguments, tmp_path / "local"))
    listening = set()
    while local.poll() is None:
        with suppress(psutil.Error):
            for process in [local, *local.children(recursive=True)]:
                listening |= {each.laddr for each in process.net_connections() if each.status == "LISTEN"}
        time.sleep(0.1)
    assert (local.returncode, listening) == (0, set())

    with dask_cluster(tmp_path) as (client, flags):
        victim = min(client.run(os.getpid).values())
        driver = subprocess.Popen(
            command(*arguments, tmp_path / "dask", "--", *flags), stdout=subprocess.PIPE
        )
        while driver.poll() is None and not list(tmp_path.glob("dask/work/poster/*/*")):
            time.sleep(0.05)
        os.kill(victim, signal.SIGKILL)
        summary = driver.communicate(timeout=600)[0].decode()
    assert driver.returncode == 0
    assert "Sources: 8 used" in summary
    assert published(tmp_path / "dask") == published(tmp_path / "local")


def test_the_stages_fit_into_a_pipeline_of_ones_own(tmp_path):
    run = glyphmill.prepare(tmp_path / "out", glyphmill.Settings(subsets=()), workers=1)
    with beam.Pipeline("FnApiRunner") as pipeline:
        sources = pipeline | beam.Create(glyphmill.discover(*write_posters(tmp_path / "in", [0])))
        rows = sources | Identify(run) | Annotate(run) | ReadAnnotations(run)
        texts = rows | beam.Map(lambda row: row["text"].replace(" ", ""))
        assert_that(texts, equal_to([track.text.replace(" ", "") for track in small_poster(0).truth.tracks]))
