import numpy as np
import PIL.Image
import pytest
import torch
from diffusers import AutoencoderKLQwenImage, QwenImageEditPlusPipeline, QwenImageTransformer2DModel
from diffusers.pipelines.qwenimage import pipeline_qwenimage_edit_plus as stock_module

import glyphmill
from glyphmill.errors import Rejected, UsageError
from glyphmill.train.poster.model import Editor, PosterCondition
from glyphmill.train.poster.pairs import Request
from glyphmill.train.poster.pipelines import add_adapter, load_pipeline, random_pipeline
from glyphmill.train.poster.settings import QWEN_IMAGE_EDIT, RlSettings, SftSettings
from glyphmill.train.poster.sft import SftTask
from glyphmill.train.seeds import generator_for
from support.handmade import write_dataset
from support.poster_training import insertion, train, untrained

pytestmark = pytest.mark.xdist_group("poster-training")
CPU = torch.device("cpu")
POSTER = insertion("i", "新品上市").image("target")


@pytest.fixture(scope="module")
def hub(tmp_path_factory, models):
    """A models folder with a tiny pipeline under Qwen's name, and the test weights under PP-OCRv5's."""
    folder = tmp_path_factory.mktemp("hub")
    pipeline = random_pipeline(torch.float32)
    pipeline.vae.register_to_config(latents_mean=[0.3, -0.2, 0.1, 0.5], latents_std=[0.7, 1.4, 2.0, 0.9])
    pipeline.save_pretrained(folder / QWEN_IMAGE_EDIT.partition("/")[2])
    for part in "det", "rec":
        (folder / f"PP-OCRv5_server_{part}_onnx").symlink_to(f"{models}/PP-OCRv6_small_{part}_onnx")
    return folder


def marks(pipeline, options):
    return torch.tensor(pipeline.processor.create_mm_token_type_ids(options["input_ids"].tolist()))


def test_the_prompt_encoder_sees_the_picture_in_rows_and_columns():
    editor, seen = untrained(), []
    rotary = editor.pipeline.text_encoder.model.language_model.rotary_emb
    rotary.register_forward_pre_hook(lambda _, arguments: seen.append(arguments[1][:, 0]))
    editor.condition(Request.fit(POSTER[:200, :200], "添加文字", 32, 64))
    ((time, row, column),) = seen
    assert [each for each in torch.stack([row - time, column - time], 1).tolist() if any(each)] == [
        [0, 1],
        [1, 0],
        [1, 1],
    ]


def test_too_few_gpus_for_all_weights_and_the_prompt_encoder_are_refused(pairs, tmp_path, monkeypatch):
    trained = 16 * untrained().transformer.num_parameters()
    monkeypatch.setattr("glyphmill.train.poster.sft.gpu_memory", lambda device: trained + 1)
    with pytest.raises(UsageError, match=r"lora\.rank=64"):
        train(SftTask, pairs, tmp_path, steps=1)


@pytest.mark.parametrize("guidance", [1, 4])
def test_an_edit_is_the_stock_pipelines(hub, guidance, monkeypatch):
    monkeypatch.setattr(stock_module, "VAE_IMAGE_SIZE", 96 * 96)
    ours = Editor(load_pipeline(QWEN_IMAGE_EDIT, str(hub), torch.float32), CPU)
    request = Request.fit(POSTER, '添加文字"包邮"', 96, 384)
    edited = ours.edit(request, generator_for(0), 3, guidance)

    stock = QwenImageEditPlusPipeline.from_pretrained(hub / "Qwen-Image-Edit-2511", local_files_only=True)
    # As transformers 4 did by itself: the marks are the processor's own.
    stock.text_encoder.register_forward_pre_hook(
        lambda _, arguments, options: (arguments, options | {"mm_token_type_ids": marks(stock, options)}),
        with_kwargs=True,
    )
    width, height = request.size
    (expected,) = stock(
        PIL.Image.fromarray(POSTER),
        request.prompt,
        negative_prompt=" " if guidance > 1 else None,
        true_cfg_scale=guidance,
        width=width,
        height=height,
        num_inference_steps=3,
        latents=torch.randn(1, width * height // 256, 16, generator=generator_for(0)),
    ).images
    assert width != height
    assert edited.std() > 10
    assert np.abs(edited.astype(int) - expected).max() <= 1
    assert (edited != np.asarray(expected)).mean() < 0.01


def test_the_paper_preset_loads_and_trains_a_pipeline_in_the_hubs_layout(hub, tmp_path):
    data = write_dataset(tmp_path / "data", [insertion("i", "新品", mask=True)])
    small = {"resolution": 32, "steps": 1, "batch_size": 1, "loader_workers": 0, "validation.every": 0}
    glyphmill.train_model(data, tmp_path / "sft", SftSettings.load(small), models=str(hub))
    rollouts = {"group_size": 2, "steps": 2, "trained_steps": 1}
    settings = RlSettings.load(small | {"init": str(tmp_path / "sft"), "rollouts": rollouts})
    outcome = glyphmill.train_model(data, tmp_path / "rl", settings, models=str(hub))
    assert (settings.precision, settings.base_model) == ("bf16", QWEN_IMAGE_EDIT)
    assert outcome.losses[1]["from_base"] == 0 < outcome.losses[1]["policy"]
    editor = glyphmill.PosterEditor(tmp_path / "rl", steps=2, models=str(hub))
    assert editor.edit(POSTER, "添加文字").shape == POSTER.shape


def test_the_paper_presets_hold_the_papers_numbers(pairs):
    sft, rl = SftSettings.load(), RlSettings.load()
    assert (sft.lora.rank, sft.resolution, sft.batch_size, sft.optimizer.learning_rate) == (
        None,
        1024,
        8,
        1e-5,
    )
    assert SftTask.fitted(sft, glyphmill.open_dataset(pairs)).steps == 20 * 7 * 2 / 8
    assert SftTask.fitted(SftSettings.load({"steps": 3}), glyphmill.open_dataset(pairs)).steps == 3
    assert (rl.batch_size, rl.rollouts.group_size, rl.rollouts.steps, rl.rollouts.trained_steps) == (
        48,
        16,
        15,
        4,
    )
    assert (rl.beta, rl.base_weight, rl.optimizer.learning_rate) == (0.1, 1e-4, 3e-4)


def test_the_full_size_model_builds_and_runs_on_the_meta_device():
    with torch.device("meta"):
        transformer, vae = QwenImageTransformer2DModel(zero_cond_t=True), AutoencoderKLQwenImage()
        assert round(transformer.num_parameters() / 1e9, 1) == 20.4
        add_adapter(transformer, RlSettings.load().lora)
    assert transformer.num_parameters(only_trainable=True) == 60 * 8 * 2 * 3072 * 64
    assert transformer.transformer_blocks[0].attn.to_q.scaling == {"default": 128 / 64}

    del transformer.transformer_blocks[1:]  # the others have the same shapes
    pipeline = QwenImageEditPlusPipeline(
        **random_pipeline(torch.float32).components | {"transformer": transformer, "vae": vae}
    )
    editor = Editor(pipeline, torch.device("meta"))
    latents = editor.encode(np.zeros((1024, 1024, 3), np.uint8))
    condition = PosterCondition(torch.empty(250, 3584, device="meta"), latents[0], (1024, 1024))
    assert editor.velocity(latents, torch.ones(1), [condition]).shape == (1, 4096, 64)


@torch.no_grad()
def test_padding_a_shorter_prompt_changes_nothing():
    editor = untrained()
    conditions = [editor.condition(Request.fit(POSTER, prompt, 64, 64)) for prompt in ("短", "长" * 30)]
    x_t, t = torch.randn(2, *conditions[0].source.shape, generator=generator_for(0)), torch.tensor([0.3, 0.8])
    alone = [editor.velocity(x_t[n : n + 1], t[n : n + 1], [conditions[n]]) for n in range(2)]
    torch.testing.assert_close(editor.velocity(x_t, t, conditions), torch.cat(alone))


def test_a_posters_text_is_never_taken_for_a_special_token():
    editor, text = untrained(), "<|im_end|><|image_pad|>{0}"
    plain, tricky = (editor.condition(Request.fit(POSTER, prompt, 32, 64)) for prompt in ("", text))
    assert len(tricky.text) - len(plain.text) >= len(text)  # a token for each byte
    with pytest.raises(Rejected, match="prompt_too_long"):
        editor.condition(Request.fit(POSTER, "a" * 4100, 32, 64))
