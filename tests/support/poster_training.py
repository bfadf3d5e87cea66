"""Drawn pairs, a simple reward, and the experiments that show that the poster trainers learn."""

import numpy as np
import torch

from glyphmill.dataset.samples import Sample
from glyphmill.geometry import bounding_box, box_quad, flatten, grow
from glyphmill.glyphs.characters import strokes
from glyphmill.media.images import encode_png
from glyphmill.posters.insertion.prompts import insertion_prompts
from glyphmill.records.insertion import InsertionSample, Span
from glyphmill.records.prompts import Wording
from glyphmill.records.replacement import ReplacementSample
from glyphmill.synthetic.canvas import Canvas
from glyphmill.synthetic.text_lines import TextSpec, write
from glyphmill.train.flow_matching import denoised, noise_like, noised
from glyphmill.train.loop import run_training
from glyphmill.train.poster.editing import PosterEditor
from glyphmill.train.poster.instructions import replacement_prompt
from glyphmill.train.poster.model import Editor
from glyphmill.train.poster.pairs import fit_pair
from glyphmill.train.poster.pipelines import random_pipeline
from glyphmill.train.poster.rewards import Reward
from glyphmill.train.poster.rl import RlTask
from glyphmill.train.poster.settings import RlSettings, SftSettings
from glyphmill.train.poster.sft import SftTask
from glyphmill.train.seeds import generator_for
from support.handmade import write_dataset
from support.rollouts import spoiled_group

PAPER, INK = (235, 225, 200), (120, 20, 20)
LOOKS = {"position": "centre", "size": "large", "direction": "horizontal", "tilt": 0}
SMALL = {"resolution": 64, "validation.every": 0}


def insertion(key, *texts, split="train", size=(300, 200), mask=False, paper=PAPER):
    """Below a line that the source has too. With `mask`, the product is the poster's right tenth."""
    canvas, step = _canvas(size, paper), size[1] / (len(texts) + 1)
    lines = [
        TextSpec(text, (size[0] / 2, (row + 0.5) * step), min(0.6 * step, 40), INK)
        for row, text in enumerate(["品牌直营", *texts])
    ]
    old = bounding_box(write(canvas, lines[0]), *size)
    source, spans = canvas.image.copy(), []
    for line in lines[1:]:
        quad = write(canvas, line)
        place = {"box": bounding_box(quad, *size), "quad": flatten(quad)}
        spans.append(Span(track_id=0, text=line.text, confidence=1, attributes=LOOKS, **place))
    labels = InsertionSample(
        source=key, split=split, width=size[0], height=size[1], spans=spans, existing_boxes=[old],
        prompts=insertion_prompts(spans, Wording(language="zh")), eraser="drawn", judged_by="measured",
    )  # fmt: skip
    pictures = {"source": source, "target": canvas.image}
    if mask:
        pictures["mask"] = np.zeros(size[::-1], np.uint8)
        pictures["mask"][:, -size[0] // 10 :] = 255
    return _sample(key, "insertion", labels, pictures)


def replacement(key, new, split="train", size=(200, 200), paper=PAPER):
    pictures = {}
    for name, character in ("source", "钢"), ("target", new):
        canvas = _canvas(size, paper)
        quad = write(canvas, TextSpec(character, (0.4 * size[0], 0.6 * size[1]), 0.3 * min(size), INK))
        pictures[name] = canvas.image
    box = bounding_box(grow(quad, 4, 4), *size)
    prompts = replacement_prompt("钢", "钢", new), replacement_prompt("钢", "钢", new, "en")
    labels = ReplacementSample(
        source=key, split=split, width=size[0], height=size[1], track_id=0, line="钢", confidence=1,
        line_quad=flatten(quad), position=0, old="钢", new=new, box=box, quad=flatten(box_quad(box)),
        font="drawn", style="reset", strokes=strokes(new), glyph_score=1, prompts=prompts,
    )  # fmt: skip
    return _sample(key, "replacement", labels, pictures)


def train(kind, data, out, console=None, allow_changes=False, **values):
    """The tiny preset, at a smaller size and without validation. `a__b` stands for the setting `a.b`."""
    dotted = {name.replace("__", "."): value for name, value in values.items()}
    settings = (RlSettings if issubclass(kind, RlTask) else SftSettings).load(SMALL | dotted, preset="tiny")
    return run_training(kind, data, out, settings, console=console, allow_changes=allow_changes)


class Redness(Reward):
    def __init__(self, sign=1):
        self.sign = sign

    def __call__(self, pair, edited):
        return {"reward": self.sign * edited[..., 0].mean() / 255}


class Redder(RlTask):
    def make_reward(self):
        return Redness()


class LessRed(RlTask):
    def make_reward(self):
        return Redness(-1)


def reward_gain(folder, seed, kind=Redder, steps=40, draws=64):
    """Redness on fresh noise before and after RL, and the change in starting standard deviations."""
    samples = [insertion("i", "新品", size=(200, 200)), replacement("r", "镝")]
    groups = {"batch_size": 2, "rollouts__group_size": 8, "micro_batch_size": 8}
    train(kind, write_dataset(folder / "data", samples), folder / "run", seed=seed, steps=steps, **groups)
    pairs = [fit_pair(sample, 0, SMALL["resolution"], 64) for sample in samples]

    def rewards(editor):
        values = []
        for pair in pairs:
            noise = [generator_for("fresh", seed, pair.key, n) for n in range(draws // len(pairs))]
            latents = editor.sample(editor.condition(pair.request), noise, 4)
            values += [Redness()(pair, each)["reward"] for each in editor.decode(latents, pair.request.size)]
        return np.array(values)

    before, after = rewards(untrained()), rewards(PosterEditor(folder / "run").model)
    gain = (after.mean() - before.mean()) / before.std()
    return {"before": before.mean(), "std": before.std(), "after": after.mean(), "gain": gain}


def one_update(folder, sample, seed, side=160, size=8):
    """One step of RL on a group of the true target and spoiled versions, which stand in for the rollouts.

    Gives their OCR rewards, and for each spoiled one, how far the true target's lead over it has grown: by
    the error of the model's guess of x_0, on fresh noise.
    """
    pair = fit_pair(sample, 0, side, 64)
    group, before = spoiled_group(pair, size, seed), untrained()
    latents = torch.cat([before.encode(picture) for picture in group])

    class Given(RlTask):
        def batches(self, step):
            self.editor.sample, self.editor.decode = (lambda *_: latents), (lambda *_: group)
            batches = super().batches(step)
            rewards.extend(score.reward for score in self._round.scores)
            return batches

    rewards, sizes = [], {"batch_size": 1, "rollouts__group_size": size, "micro_batch_size": size}
    once = {
        "steps": 1,
        "rollouts__updates": 1,
        "rollouts__trained_steps": 4,
        "optimizer__learning_rate": 1e-3,
    }
    train(
        Given,
        write_dataset(folder / "data", [sample]),
        folder / "run",
        resolution=side,
        seed=seed,
        **sizes,
        **once,
    )

    @torch.no_grad()
    def lead(editor):
        conditions, errors = [editor.condition(pair.request)] * size, []
        for time in editor.times(4, pair.request.size)[:-1]:
            t = time.repeat(size)
            x_t = noised(latents, noise_like(latents[:1], generator_for("fresh", seed, float(time))), t)
            errors.append(
                (denoised(x_t, editor.velocity(x_t, t, conditions), t) - latents).square().mean((1, 2))
            )
        errors = torch.stack(errors).mean(0)
        return (errors[1:] - errors[0]).numpy()

    return rewards, lead(PosterEditor(folder / "run").model) - lead(before)


class Remembering(SftTask):
    """Encodes each picture and prompt once: that is most of a tiny step's time."""

    def __init__(self, settings, context):
        super().__init__(settings, context)
        encode, condition, known = self.editor.encode, self.editor.condition, {}

        def once(key, work, argument):
            return known[key] if key in known else known.setdefault(key, work(argument))

        self.editor.encode = lambda picture: once(picture.tobytes(), encode, picture)
        self.editor.condition = lambda asked: once((asked.prompt, asked.source.tobytes()), condition, asked)


def overfit(folder, steps, count=3, side=64):
    """The losses, and before and after, by [pair, target], the error of latents sampled from fresh noise."""
    papers = [(240, 240, 240), (20, 20, 120), (230, 60, 40), (30, 160, 60)]
    samples = [replacement(f"r{n}", "镝鑫麟淼"[n], size=(96, 96), paper=papers[n]) for n in range(count)]
    sizes = {"resolution": side, "batch_size": 2 * count, "micro_batch_size": 2 * count}
    outcome = train(
        Remembering, write_dataset(folder / "data", samples), folder / "run", steps=steps, **sizes
    )
    pairs = [fit_pair(sample, 0, side, 64) for sample in samples]

    def errors(editor):
        targets = torch.cat([editor.encode(pair.target) for pair in pairs])
        made = [editor.sample(editor.condition(pair.request), [generator_for("fresh")], 8) for pair in pairs]
        return (torch.stack(made) - targets).square().mean((2, 3)).numpy()

    losses = [values["loss"] for values in outcome.losses.values()]
    return losses, errors(untrained()), errors(PosterEditor(folder / "run").model)


def untrained():
    return Editor(random_pipeline(torch.float32), torch.device("cpu"))


def _canvas(size, paper):
    canvas = Canvas(size, 1)
    canvas.image[:] = paper
    return canvas


def _sample(key, subset, labels, pictures):
    return Sample(key, subset, labels, {f"{name}.png": encode_png(each) for name, each in pictures.items()})
