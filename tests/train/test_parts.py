import pickle

import pytest
import torch
from safetensors.torch import load_file, save_file

from glyphmill import RetryableError, UsageError
from glyphmill.train import flow_matching, lora
from glyphmill.train.embeddings import EmbeddingCache
from glyphmill.train.logs import Log
from glyphmill.train.optimizers import Muon
from glyphmill.train.pretrained import load_part, locate_part
from glyphmill.train.ranks import Ranks
from glyphmill.train.seeds import generator_for, seeded


@pytest.mark.parametrize("shape", [(6, 20), (20, 6), (6, 20, 1, 1, 1)])
def test_muon_follows_torchs(shape):
    random = generator_for("muon")
    start = torch.randn(shape, generator=random)
    ours, theirs = torch.nn.Parameter(start.clone()), torch.nn.Parameter(start.flatten(1).clone())
    options = {"lr": 0.01, "weight_decay": 0.1, "momentum": 0.95}
    optimizers = (
        Muon([ours], **options),
        torch.optim.Muon([theirs], adjust_lr_fn="match_rms_adamw", **options),
    )
    for _ in range(4):
        ours.grad = torch.randn(shape, generator=random)
        theirs.grad = ours.grad.flatten(1).clone()
        for optimizer in optimizers:
            optimizer.step()
    assert (ours.flatten(1) - theirs).norm() < 0.03 * (ours - start).norm()  # torch's iterates in bf16


def test_the_true_velocity_leads_from_noise_to_the_data():
    random = generator_for("flow")
    data, noise = torch.randn(2, 3, 4, 5, generator=random)
    t = flow_matching.training_times(3, random, shift=3)
    torch.testing.assert_close(
        flow_matching.denoised(flow_matching.noised(data, noise, t), noise - data, t), data
    )
    reached = flow_matching.euler(
        lambda x, t: (x - data) / flow_matching.per_sample(t, x), noise, flow_matching.sampling_times(7, 5)
    )
    torch.testing.assert_close(reached, data)


def test_times_are_those_of_diffusers():
    from diffusers import FlowMatchEulerDiscreteScheduler

    scheduler = FlowMatchEulerDiscreteScheduler(shift=5)
    scheduler.set_timesteps(sigmas=torch.linspace(1, 0, 11)[:-1].numpy())
    torch.testing.assert_close(flow_matching.sampling_times(10, 5), scheduler.sigmas)
    assert flow_matching.training_times(4001, generator_for(0), shift=3).median() == pytest.approx(
        0.75, abs=0.01
    )


def test_switching_adapters_changes_the_output_and_not_what_is_trained():
    with seeded("lora"):
        model, x = torch.nn.Sequential(torch.nn.Linear(3, 3)), torch.randn(2, 3)
        base = model(x)
        for name in "default", "old":
            lora.add_lora(model, ["0"], rank=2, alpha=2, name=name)
        lora.blend_adapter(model, "old", 0)
        torch.nn.init.normal_(model[0].lora_B["default"].weight)
    new = model(x)
    lora.blend_adapter(model, "old", 0.75)
    with lora.using_adapter(model, "old"):
        torch.testing.assert_close(model(x) - base, (new - base) / 4)
        trained = {name for name, each in model.named_parameters() if each.requires_grad}
    with lora.using_adapter(model, None):
        assert model(x).equal(base)
    assert model(x).equal(new)
    assert trained == {"0.lora_A.default.weight", "0.lora_B.default.weight"}


def test_an_encoder_is_loaded_only_for_texts_that_are_missing(tmp_path):
    calls = []

    def load():
        calls.append("load")
        return lambda text: calls.append(text) or {"length": torch.tensor([len(text)])}

    cache, ranks = EmbeddingCache(tmp_path, "first"), Ranks()
    for texts in ["a", "../中", "a"], ["a"], ["a", ""]:
        cache.fill(texts, load, ranks, Log())
    assert calls == ["load", "../中", "a", "load", ""]
    assert pickle.loads(pickle.dumps(cache))["../中"]["length"] == 4
    assert "a" not in EmbeddingCache(tmp_path, "second")
    for file in tmp_path.rglob("*.safetensors"):
        file.write_bytes(b"cut short")
    with pytest.raises(RetryableError, match="makes it again"):
        cache["a"]
    assert "a" not in cache


def test_a_part_loads_frozen_and_never_with_weights_missing(tmp_path):
    from diffusers import AutoencoderKL

    part = tmp_path / "Pipeline/vae"
    AutoencoderKL(block_out_channels=(4,), norm_num_groups=2).save_pretrained(part)
    for model, models in (str(part.parent), None), ("owner/Pipeline", str(tmp_path)):
        loaded = load_part(AutoencoderKL, model, "vae", models, torch.bfloat16)
        assert {(each.dtype, each.requires_grad) for each in loaded.parameters()} == {(torch.bfloat16, False)}
    file = part / "diffusion_pytorch_model.safetensors"
    save_file({name: each.clone() for name, each in list(load_file(file).items())[1:]}, file)
    with pytest.raises(UsageError, match="vae"):
        load_part(AutoencoderKL, str(part.parent), "vae", None)
    with pytest.raises(UsageError, match="hf download owner/Other"):
        locate_part("owner/Other", "vae", str(tmp_path))
    with pytest.raises(UsageError, match="neither a folder nor a hub repo"):
        locate_part(str(tmp_path / "mistyped"), "vae", None)
