import numpy as np
import pytest
from diffusers.pipelines.qwenimage.pipeline_qwenimage_edit_plus import calculate_dimensions
from hypothesis import given
from hypothesis import strategies as st

from glyphmill import UsageError, open_dataset
from glyphmill.geometry import bounding_box
from glyphmill.train.poster.data import pair_stream, read_keys
from glyphmill.train.poster.pairs import bucket, fit_pair
from glyphmill.train.poster.settings import SftSettings
from support.handmade import write_dataset
from support.poster_training import PAPER, SMALL, insertion, replacement

pytestmark = pytest.mark.xdist_group("poster-training")


def ink_box(picture):
    rows, columns = np.nonzero(np.abs(picture.astype(int) - PAPER).max(2) > 60)
    return np.array([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1])


@given(st.integers(200, 6000), st.integers(200, 6000), st.sampled_from([384, 1024]))
def test_a_bucket_is_the_size_that_the_stock_pipeline_picks(width, height, side):
    assert bucket(width, height, side) == calculate_dimensions(side * side, width / height)


@given(st.integers(1, 60_000), st.integers(1, 60_000), st.integers(32, 2048))
def test_any_shape_has_a_bucket_that_the_encoders_take(width, height, side):
    size = bucket(width, height, side)
    assert all(each >= 32 and each % 32 == 0 for each in size)
    assert max(size) / min(size) < 200


@pytest.mark.parametrize(("size", "side"), [((300, 200), 512), ((210, 700), 256)])
def test_boxes_and_masks_stay_on_their_pixels(size, side):
    sample = insertion("i", "新品", size=size, mask=True)
    pair = fit_pair(sample, 1, side, 64)
    scale = np.tile(np.divide(pair.request.size, size), 2)
    slack = (np.array(sample.labels.existing_boxes[0]) - ink_box(sample.image("source"))) * scale
    assert (
        np.abs(pair.goal.existing_quads[0][[0, 2]].ravel() - ink_box(pair.request.source) - slack).max() <= 2
    )
    assert pair.request.prompt == sample.labels.prompts.descriptive
    mask = pair.goal.product_mask
    assert mask.shape == pair.target.shape[:2] == pair.request.source.shape[:2]
    assert set(np.unique(mask)) == {0, 255}
    assert abs(mask[0].argmax() - 0.9 * mask.shape[1]) <= 1

    pair = fit_pair(replacement("r", "鑫", size=size), 0, side, 64)
    margins = (ink_box(pair.target) - bounding_box(pair.goal.quad, *pair.request.size)) * [1, 1, -1, -1]
    assert (margins >= 0).all()
    assert margins.max() < 14 * scale.max()


def test_an_epoch_has_each_pair_with_both_prompts_in_batches_of_one_shape(pairs):
    stream = pair_stream(
        open_dataset(pairs), "train", SftSettings.load({"resolution": 128}, preset="tiny"), 4
    )
    batches = [stream.batch(number).data for number in range(len(stream))]
    drawn = [(pair.key, pair.request.prompt) for batch in batches for pair in batch]
    assert len(drawn) == len(set(drawn)) == 2 * 7
    assert all(len({pair.request.size for pair in batch}) == 1 for batch in batches)
    assert {batch[0].request.size for batch in batches} == {(128, 128), (160, 96)}
    assert any(len({pair.task for pair in batch}) == 2 for batch in batches)


def test_a_prompt_that_is_too_long_is_skipped_and_not_cut(tmp_path):
    data = open_dataset(write_dataset(tmp_path, [insertion("long", *["新品上市"] * 60, size=(200, 800))]))
    stream = pair_stream(data, "train", SftSettings.load(SMALL, preset="tiny"), 2)
    batch = stream.batch(0)
    assert set(batch.skipped) == {"prompt_too_long"}
    assert {pair.request.prompt for pair in batch.data} == {data["long"].labels.prompts.simple}


def test_lists_of_keys_as_people_save_them(tmp_path):
    file = tmp_path / "keys.txt"
    file.write_bytes("\ufeff# mine\r\n a-i000 \r\n\r\nb-r001  # 0.3\r\na-i000".encode())
    assert read_keys(str(file)) == {"a-i000", "b-r001"}
    file.write_text("a-i000", "utf-16")
    for path, cause in (file, "not UTF-8"), (tmp_path / "none", "No such file"), (tmp_path, "directory"):
        with pytest.raises(UsageError, match=cause):
            read_keys(str(path))
