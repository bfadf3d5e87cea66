import copy
import shutil

import pytest
import torch
from diffusers import HunyuanVideo15Transformer3DModel
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from glyphmill import open_checkpoint, train_model
from glyphmill.train.logs import Log
from glyphmill.train.loop import run_training
from glyphmill.train.ranks import Ranks
from glyphmill.train.seeds import generator_for
from glyphmill.train.video.base_pipeline import BasePipeline
from glyphmill.train.video.model import VideoCondition, VideoModel, make_trainable
from glyphmill.train.video.settings import VideoSamplingSettings, VideoSettings
from glyphmill.train.video.task import VideoTask
from glyphmill.train.video.text_encoders import TextEncoders
from support.toy_training import saved
from support.video_training import open_task, small_settings, tiny_pipeline

pytestmark = pytest.mark.xdist_group("video-training")


@pytest.fixture(scope="module")
def hub_copy(tmp_path_factory, models):
    """A models folder in which the paper preset finds a tiny pipeline."""
    folder = tmp_path_factory.mktemp("hub")
    tiny_pipeline().save_pretrained(folder / "HunyuanVideo-1.5-Diffusers-480p_t2v")
    shutil.copytree(f"{models}/PP-OCRv3_mobile_rec", folder / "PP-OCRv3_mobile_rec")
    return str(folder)


def test_the_paper_preset_has_the_papers_settings():
    paper = VideoSettings.load(preset="paper")
    assert (paper.frames, paper.height, paper.width, paper.lora_rank) == (33, 480, 832, 32)
    assert (paper.optimizer.name, paper.optimizer.learning_rate) == ("muon", 1e-4)
    assert (paper.batch_size, paper.steps, paper.recognition.frames, paper.sampling.steps) == (
        8,
        30_000,
        9,
        50,
    )


def test_the_full_size_model_trains_lora_the_projector_and_the_patch_embedding():
    with torch.device("meta"):
        model = HunyuanVideo15Transformer3DModel(task_type="t2v")
        assert sum(each.numel() for each in model.parameters()) == pytest.approx(8.3e9, rel=0.01)
        make_trainable(model, 32)
    sizes = dict.fromkeys(("transformer_blocks", "context_embedder_2", "x_embedder"), 0)
    for name, parameter in model.named_parameters():
        if parameter.requires_grad:
            sizes[name.partition(".")[0]] += parameter.numel()
            assert ("lora_" in name) == name.startswith("transformer_blocks")
    width = 2048
    square, feed_forward = 32 * 2 * width, 2 * 32 * 5 * width
    assert sizes == {
        "transformer_blocks": 54 * (8 * square + 2 * feed_forward) - 2 * square - feed_forward,
        "context_embedder_2": 2 * 1472 + 1472 * width + 2 * width * width + 3 * width,
        "x_embedder": 66 * width,
    }


def test_training_changes_all_trained_weights_and_no_others(signs, tmp_path):
    def parameters(task):
        parts = torch.nn.ModuleList([task.model, task.video.vae, task.features])
        return parts.state_dict(keep_vars=True)

    class Watched(VideoTask):
        def __init__(self, *arguments):
            super().__init__(*arguments)
            watched.extend([self, copy.deepcopy(parameters(self))])

    watched = []
    values = {"optimizer__weight_decay": 0, "validation__every": 0, "text_dropout": 0}
    run_training(Watched, signs, tmp_path, small_settings(steps=2, recognition__pretrained=True, **values))
    after, before = parameters(watched[0]), watched[1]
    changed = {name for name in before if not torch.equal(before[name], after[name])}
    assert changed == {name for name in after if after[name].requires_grad}
    assert changed == {f"0.{name}" for name, _ in open_checkpoint(tmp_path).tensors()}


def test_the_recognition_loss_reaches_the_lora_through_the_decoder(signs, tmp_path, models):
    task = open_task(signs, small_settings(recognition__pretrained=True), tmp_path, models)
    loss = task.loss(task.training.batch(0).data, generator_for(0))
    assert loss.total.item() == pytest.approx((loss.parts["flow"] + loss.parts["recognition"]).item())
    loss.parts["recognition"].backward()
    adapters = [each for name, each in task.model.named_parameters() if "lora_B" in name]
    assert adapters and all(each.grad.abs().max() > 0 for each in adapters)
    assert all(each.grad is None for each in (*task.video.vae.parameters(), *task.features.parameters()))
    latents = torch.randn(1, 8, 4, 3, 4)
    assert torch.allclose(
        task.video.decode(latents[:, :, :3]), task.video.decode(latents)[:, :, :9], atol=1e-4
    )


def test_a_resumed_run_equals_an_unbroken_one(signs, video_run, tmp_path, monkeypatch):
    values = {"recognition__pretrained": True, "validation__every": 0}
    train_model(signs, tmp_path, small_settings(steps=1, **values))
    monkeypatch.setattr(TextEncoders, "_caption_encoder", None)  # the cache holds all that they would give
    monkeypatch.setattr(TextEncoders, "_glyph_encoder", None)
    train_model(signs, tmp_path, small_settings(steps=3, **values))
    assert saved(tmp_path) == saved(video_run)


def test_the_log_has_each_loss_and_a_picture(video_run):
    tags = EventAccumulator(str(video_run / "logs")).Reload().Tags()
    assert {"train/flow", "train/recognition", "validation/flow_in_mask"} <= set(tags["scalars"])
    assert tags["images"]


def test_each_ablation_changes_the_loss(signs, tmp_path):
    ablations = [
        {},
        {"reference": False},
        {"recognition__weight": 0},
        {"recognition__features": "vgg"},
        {"recognition__normalize": False},
        *({"recognition__depths": depth} for depth in ("shallow", "middle", "deep")),
    ]
    losses = set()
    for values in ablations:
        task = open_task(signs, small_settings(frames=1, **values), tmp_path)
        with torch.no_grad():
            losses.add(task.loss(task.training.batch(0).data, generator_for(0)).total.item())
    assert len(losses) == len(ablations)


def test_the_paper_preset_loads_a_pipeline_in_the_hubs_layout(signs, hub_copy, tmp_path):
    values = {"steps": 1, "batch_size": 2, "micro_batch_size": 2, "loader_workers": 0, "validation__every": 0}
    settings = small_settings("paper", frames=1, lora_rank=2, optimizer__name="adamw", **values)
    outcome = train_model(signs, tmp_path, settings, models=hub_copy)
    assert outcome.losses[1]["recognition"] > 0 and settings.precision == "bf16"


def test_sampling_without_a_condition_equals_the_stock_pipeline(hub_copy, tmp_path):
    """This holds the template, the cropping, the tokens, the attention, the times and the guidance to it."""
    base, ranks = BasePipeline(VideoSettings.load().base_model, hub_copy, torch.float32), Ranks()
    texts, caption = TextEncoders(base, tmp_path, ranks), 'A sign that says "新品上市"'
    texts.encode(["新品上市", "a"], [caption], Log())
    model = VideoModel(base, texts, 2, ranks.device)
    empty = torch.zeros(1, 9, 2, 2, 3)
    ours = model.sample(empty, "新品上市", caption, VideoSamplingSettings(steps=2), generator_for(1))
    noise = torch.randn(ours.shape, generator=generator_for(1))
    stock = tiny_pipeline()(
        caption, height=32, width=48, num_frames=5, num_inference_steps=2, latents=noise, output_type="pt"
    )
    assert torch.allclose((model.decode(ours).clamp(-1, 1).transpose(1, 2) + 1) / 2, stock.frames, atol=1e-3)

    def velocity(*rows):
        count = len(rows[0])
        condition = VideoCondition(empty.expand(count, -1, -1, -1, -1), texts.tokens(*rows))
        return model.velocity(noise.expand(count, -1, -1, -1, -1), torch.full([count], 0.5), condition)

    assert torch.allclose(velocity(["a", "新品上市"], ["", caption])[:1], velocity(["a"], [""]), atol=1e-5)
