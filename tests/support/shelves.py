"""Samples for the review tools, with no build: any texts, any names, and any size."""

import hashlib

import numpy as np

from glyphmill.dataset.samples import Sample
from glyphmill.media.clips import encode_clip
from glyphmill.media.images import encode_png
from glyphmill.records.replacement import ReplacementSample
from glyphmill.records.video import VideoSample

MARKUP = '<script>alert(1)</script><img src=x onerror=alert(2)> $5 or $6 "&amp;'


def key_of(source, ending):
    return f"{hashlib.sha256(source.encode()).hexdigest()[:20]}-{ending}"


def pair(number, line="新品上市", source=None, font="hei", confidence=0.99):
    source = source or f"/posters/{number:03}.png"
    quad = [8, 8, 56, 8, 56, 24, 8, 24]
    labels = ReplacementSample(
        **{"source": source, "split": "train", "width": 64, "height": 32, "track_id": 0, "line": line},
        **{"confidence": confidence, "line_quad": quad, "position": 0, "old": line[0], "new": "鑫"},
        **{"box": (8, 8, 20, 24), "quad": quad, "font": font, "style": "in_place", "strokes": 24},
        **{"glyph_score": 0.9, "prompts": (f"将{line}修改", f"把{line}换掉")},
    )
    pictures = np.random.default_rng(number).integers(0, 256, (2, 32, 64, 3), np.uint8)
    files = dict(zip(("source.png", "target.png"), map(encode_png, pictures), strict=True))
    return Sample(key_of(source, f"r{number:03}"), "replacement", labels, files)


def moving_sign(text="欢迎", source="/clips/sign.mp4", count=33):
    """A red sign on black, which moves by 4 pixels a frame."""
    frames, lefts = np.zeros((count, 120, 240, 3), np.uint8), range(20, 20 + 4 * count, 4)
    for frame, left in zip(frames, lefts, strict=True):
        frame[40:70, left : left + 60, 0] = 255
    quads = [[x, 40, x + 60, 40, x + 60, 70, x, 70] for x in lefts]
    line = {"track_id": 3, "text": text, "confidence": 0.95, "vertical": False, "overlay": False}
    labels = VideoSample(
        **{"source": source, "split": "train", "width": 240, "height": 120, "crop": (0, 0, 240, 120)},
        **{"first_frame": 0, "frame_count": count, "fps": 30000 / 1001, "source_frames": range(count)},
        trajectories=[line | {"frames": range(count), "quads": quads}],
    )
    return Sample(key_of(source, "v000"), "video", labels, {"mp4": encode_clip(frames, labels.fps)})
