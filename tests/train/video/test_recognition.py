import shutil
from pathlib import Path

import cv2
import numpy as np
import onnx
import onnxruntime
import pytest
import torch
from safetensors.torch import save_file

from glyphmill import UsageError
from glyphmill.geometry import as_quad, box_quad
from glyphmill.train.video.features import VggFeatures, load_features
from glyphmill.train.video.model import to_signal
from glyphmill.train.video.recognition import crop_lines, feature_distance, recognition_loss
from glyphmill.train.video.settings import RecognitionSettings
from support.video_training import sign_frames

pytestmark = pytest.mark.xdist_group("video-training")
PAPER = RecognitionSettings()


@pytest.fixture(scope="module")
def network(models):
    return load_features(PAPER, models)


def signal(frames):
    return to_signal(torch.from_numpy(np.array(frames))[None])[0]


def loss(network, made, true, quads, settings=PAPER):
    quads = np.array([as_quad(quad) for quad in quads])
    return recognition_loss(signal(made), signal(true), quads, False, network, settings).item()


def test_the_backbone_matches_onnx_runtime(network, models):
    model = onnx.load(Path(models, "PP-OCRv3_mobile_rec", "inference.onnx"))
    hardswishes = [node.output[0] for node in model.graph.node if node.op_type == "Div"]
    names = [hardswishes[2 * block] for block in (1, 6, 10)]
    model.graph.output.extend(map(onnx.helper.make_empty_tensor_value_info, names))
    options = onnxruntime.SessionOptions()
    options.log_severity_level, options.intra_op_num_threads = 3, 1
    lines = signal(sign_frames("新品上市 SALE", size=(320, 48), count=2, ink=(200, 0, 40))[0]).transpose(0, 1)
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    expected = session.run(names, {"x": lines.numpy()[:, ::-1].copy()})
    for ours, theirs in zip(network(lines), expected, strict=True):
        assert np.abs(theirs).mean() > 0.1 and np.abs(ours.numpy() - theirs).max() < 1e-3


def test_the_loss_is_0_on_equal_frames_and_rises_with_each_erased_stroke(network):
    frames, quads = sign_frames("三", count=2)
    assert loss(network, frames, frames, quads) == 0
    damaged, losses = np.array(frames), []
    for stroke in 1, 2:
        for frame in damaged:
            count, strokes = cv2.connectedComponents(np.uint8(frame.max(2) < 110))
            assert count == 5 - stroke
            frame[:] = cv2.inpaint(
                frame, cv2.dilate(np.uint8(strokes == 1), np.ones((3, 3))), 2, cv2.INPAINT_NS
            )
        losses.append(loss(network, damaged, frames, quads))
    assert 0.1 < losses[0] < losses[1]


def test_only_the_box_counts_and_a_box_out_of_sight_gives_0(network):
    frames, quads = sign_frames("OPEN", count=2)
    changed = np.array(frames)
    changed[:, :20] = 0
    assert loss(network, changed, frames, quads) == 0
    assert loss(network, changed, frames, [box_quad((-40, 0, -5, 20))] * 2) == 0


def test_scaling_one_depth_changes_only_the_loss_without_normalization():
    made, true = (list(torch.randn(3, 2, 4, 5, generator=torch.manual_seed(seed))) for seed in (0, 1))
    scaled = [[50 * each[0], *each[1:]] for each in (made, true)]
    assert feature_distance(*scaled) == pytest.approx(feature_distance(made, true).item())
    assert feature_distance(*scaled, normalize=False) > 10 * feature_distance(made, true, normalize=False)


def test_each_depth_is_a_ratio_of_sums_over_frames():
    true = torch.tensor([[1.0], [9.0]])
    assert feature_distance([true + 1], [true]) == pytest.approx(0.2)  # the mean of ratios is 0.56


def test_three_depths_are_the_mean_of_the_single_ones(network):
    (frames, quads), (other, _) = sign_frames("OPEN", count=1), sign_frames("OPAL", count=1)
    singles = [loss(network, other, frames, quads, RecognitionSettings(depths=each)) for each in PAPER.depths]
    assert len(set(singles)) == 3 and loss(network, other, frames, quads) == pytest.approx(np.mean(singles))


def test_vertical_text_is_turned_with_its_top_to_the_left():
    clip = torch.zeros(3, 1, 100, 20)
    clip[:, :, :10] = 1
    line = crop_lines(clip, {0: (0, 0, 20, 100)}, vertical=True)
    assert line.shape == (1, 3, 48, 240) and line[..., :20].min() > 0.99 and line[..., 30:].max() == 0


def test_vgg_features_come_from_the_hubs_file(tmp_path):
    original = VggFeatures()
    (tmp_path / "vgg16.tv_in1k").mkdir()
    weights = {f"features.{name}": value for name, value in original.layers.state_dict().items()}
    save_file(weights, tmp_path / "vgg16.tv_in1k" / "model.safetensors")
    lines = torch.rand(1, 3, 48, 16)
    features = load_features(RecognitionSettings(features="vgg"), str(tmp_path))(lines)
    assert [each.shape[1] for each in features] == [64, 256, 512]
    assert all(map(torch.equal, features, original(lines)))


def test_missing_or_damaged_weights_are_named(models, tmp_path):
    with pytest.raises(UsageError, match="hf download PaddlePaddle/PP-OCRv3_mobile_rec"):
        load_features(PAPER, str(tmp_path))
    copy = shutil.copytree(Path(models, "PP-OCRv3_mobile_rec"), tmp_path / "PP-OCRv3_mobile_rec")
    whole = (copy / "inference.pdiparams").read_bytes()
    for damaged in whole[:-4], whole[4:], whole + whole, b"version https://git-lfs":
        (copy / "inference.pdiparams").write_bytes(damaged)
        with pytest.raises(UsageError, match="not a copy of"):
            load_features(PAPER, str(tmp_path))
