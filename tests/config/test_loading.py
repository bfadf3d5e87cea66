import subprocess
import sys
from pathlib import Path

import pytest

from glyphmill import UsageError, load_settings


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "a.yaml",
            "\ufeffseed: 3\r\nsplits: [0.8, 0.1, 0.1]\r\nreplacement:\r\n  pairs_per_poster: 9\r\nvlm:\r\n",
        ),
        ("b.toml", 'seed = 3\nsplits = "0.8, 0.1, 0.1"\n[replacement]\npairs_per_poster = 9\n'),
        ("c.json", '{\n\t"seed": 3, "splits": [0.8, 0.1, 0.1], "replacement.pairs_per_poster": 9}'),
    ],
)
def test_single_values_win_over_a_file(tmp_path, name, text):
    (tmp_path / name).write_text(text, "utf-8", newline="")
    settings = load_settings({"seed": "4"}, tmp_path / name)
    assert (settings.seed, settings.splits, settings.replacement.pairs_per_poster) == (4, (0.8, 0.1, 0.1), 9)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"pairs_per_poster": 1}, "Did you mean 'replacement.pairs_per_poster'"),
        ({"limits": {"poster_pixel": 1}}, "Did you mean 'limits.poster_pixels'"),
        ({"splits": "90,5,5"}, "add up to 1"),
        ({"subsets": "videos"}, "'video', 'video_pairs', 'insertion' or 'replacement'"),
        ({"insertion.eraser": "qwen"}, "--editor-url"),
        ({"vlm.url": "http://me:hunter2@localhost"}, "GLYPHMILL_VLM_API_KEY"),
    ],
)
def test_a_wrong_setting_is_refused_with_the_fix(values, message):
    with pytest.raises(UsageError, match=message) as error:
        load_settings(values)
    assert "hunter2" not in str(error.value)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.yaml", "holdout:\n  fonts: 0.1\nseed: 1\nholdout:\n  characters: 0.1\n"),
        ("b.json", '{"holdout": {"fonts": 0.1}, "holdout": {"characters": 0.1}}'),
    ],
)
def test_a_section_that_is_begun_twice_is_refused(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    with pytest.raises(UsageError, match="'holdout' is given twice"):
        load_settings(file=tmp_path / name)


def test_the_schemas_and_the_settings_page_are_current():
    generate = Path(__file__).parents[2] / "schemas/generate.py"
    result = subprocess.run([sys.executable, generate, "--check"], capture_output=True, text=True)
    assert result.returncode == 0, f"Run `make schemas`. {result.stdout}{result.stderr}"
