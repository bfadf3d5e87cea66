"""Clips of one moving sign, a dataset of them, and random HunyuanVideo 1.5 pipelines in the hub's layout."""

from functools import cache

import cv2
import numpy as np
from diffusers import ClassifierFreeGuidance, FlowMatchEulerDiscreteScheduler, HunyuanVideo15Pipeline

from glyphmill.dataset.reader import open_dataset
from glyphmill.dataset.samples import Sample
from glyphmill.geometry import flatten
from glyphmill.media.clips import encode_clip
from glyphmill.records.video import VideoSample, WindowTrajectory
from glyphmill.synthetic.canvas import Canvas
from glyphmill.synthetic.text_lines import TextSpec, write
from glyphmill.train.logs import Log
from glyphmill.train.ranks import Ranks
from glyphmill.train.task import Context
from glyphmill.train.video import tiny
from glyphmill.train.video.settings import VideoSettings
from glyphmill.train.video.task import VideoTask

SMALLEST = {"width": 64, "height": 48, "frames": 5, "sampling.steps": 2}


def sign_frames(text, size=(192, 112), count=13, scene=0, ink=(20, 20, 30), vertical=False):
    """The frames, and the quad of the ink on each."""
    width, height = size
    blotches = np.random.default_rng(scene).random((4, 6, 3), np.float32)
    scenery = (130 + 110 * cv2.resize(blotches, size, interpolation=cv2.INTER_CUBIC)).clip(0, 255)
    frames, quads = [], []
    for number in range(count):
        canvas = Canvas(size, 1)
        canvas.image = scenery.astype(np.uint8)
        centre = (width * (0.45 + 0.1 * number / count), height / 2)
        line = TextSpec(
            text, centre, min(size) / 3, ink, bold=True, vertical=vertical, max_length=0.75 * max(size)
        )
        quads.append(flatten(write(canvas, line)))
        frames.append(canvas.image)
    return frames, quads


def sign_sample(text, split="train", caption=None, quality=17, whole=None, overlay=False, **look):
    frames, quads = sign_frames(text, **look)
    return clip_sample(
        frames, text, quads, split, caption, quality, whole, overlay, look.get("vertical", False)
    )


def clip_sample(
    frames, text, quads, split="train", caption=None, quality=17, whole=None, overlay=False, vertical=False
):
    """`whole` are the frames that the line is listed on; by default all."""
    (height, width), count = frames[0].shape[:2], len(frames)
    whole = list(whole or range(count))
    line = WindowTrajectory(
        track_id=0, text=text, confidence=1, vertical=vertical, overlay=overlay,
        frames=whole, quads=[quads[number] for number in whole],
    )  # fmt: skip
    labels = VideoSample(
        source=f"{text}.mp4", split=split, first_frame=0, frame_count=count, fps=25, caption=caption,
        width=width, height=height, source_frames=list(range(count)), crop=(0, 0, width, height),
        trajectories=[line],
    )  # fmt: skip
    clip = encode_clip(frames, 25, quality)
    return Sample(f"{split}-{text.encode().hex()}", "video", labels, {"mp4": clip})


def small_settings(preset="tiny", **values):
    """`a__b` stands for the setting `a.b`."""
    return VideoSettings.load(SMALLEST | {k.replace("__", "."): v for k, v in values.items()}, preset=preset)


def open_task(data, settings, cache_folder, models=None):
    """The trainer outside the loop."""
    task = VideoTask(settings, Context(open_dataset(data), Ranks(), Log(), cache_folder, models))
    task.forward = task.model
    return task


def random_pipeline(**parts):
    """The tiny parts but for those given, with the 480p checkpoint's scheduler and guidance."""
    parts = {name: parts[name] if name in parts else tiny.tiny_part(name) for name in tiny.PARTS}
    return HunyuanVideo15Pipeline(
        scheduler=FlowMatchEulerDiscreteScheduler(shift=5.0), guider=ClassifierFreeGuidance(6.0), **parts
    )


@cache
def tiny_pipeline():
    """Its glyph projector has the full width, so that its config can build it again."""
    return random_pipeline(transformer=tiny.tiny_transformer(small_projector=False).eval())
