"""The CPU time of one edit of 49 frames at 720p, after tracking, against cv2.inpaint on every frame.

    python benchmarks/typeset.py [CLIP...]

Each clip's first 49 frames are resized to 720p, and its largest line of scene text that is whole on all of
them is replaced, and then removed. Without clips, streets are generated. Decoding is counted, and encoding
is timed apart. Models and fonts are loaded beforehand.
"""

import argparse
import io
import time
from itertools import islice
from pathlib import Path

import cv2

from glyphmill.config.ocr import OcrSettings
from glyphmill.config.tracking import TrackingSettings
from glyphmill.errors import Rejected
from glyphmill.geometry import area, as_quad, quad_size
from glyphmill.glyphs.fonts import load_fonts
from glyphmill.glyphs.reference import quad_mask
from glyphmill.glyphs.sign_words import words_near
from glyphmill.media.clips import Clip, encode_clip
from glyphmill.media.remuxing import write_clip
from glyphmill.ocr import load_ocr
from glyphmill.records.benchmark import Edit
from glyphmill.storage.cache import models_folder
from glyphmill.synthetic.clips import ClipSpec, SyntheticClip
from glyphmill.video.editing import typeset_clip
from glyphmill.video.tracking import track_text

FRAMES = 49


def timed(work, *arguments):
    started = time.process_time()
    return work(*arguments), time.process_time() - started


def at_720p(path):
    with path.open("rb") as file:
        clip = Clip(file)
        size = (1280, 720) if clip.info.width > clip.info.height else (720, 1280)
        return encode_clip((frame.pixels("rgb24", size) for frame in islice(clip.frames(), FRAMES)), 25)


def inpainted(clip, line):
    size = (clip.info.width, clip.info.height)
    for frame, quad in zip(clip.frames(), line.quads, strict=True):
        cv2.inpaint(frame.rgb, quad_mask([quad], size), 3, cv2.INPAINT_TELEA)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("clips", nargs="*", type=Path)
    paths = parser.parse_args().clips
    cv2.setNumThreads(0)
    tracker, reader = (
        load_ocr(OcrSettings(precision=each), models_folder(None)) for each in ("auto", "float32")
    )
    fonts = load_fonts()
    specs = [
        ClipSpec(seed, frame_count=FRAMES, camera=camera)
        for seed, camera in enumerate(("pan", "orbit", "shake"))
    ]
    clips = {path.stem: at_720p(path) for path in paths} or {
        spec.camera: SyntheticClip(spec).mp4 for spec in specs
    }

    def edited(clip, edit, lines):
        return list(typeset_clip(clip, [edit], lines, reader, fonts))

    print("| Clip | Line, px | Replace | Remove | Lossless encoding | Telea |\n|---|---|--:|--:|--:|--:|")
    for name, mp4 in clips.items():
        clip = Clip(io.BytesIO(mp4))
        lines = track_text(clip, tracker, TrackingSettings()).trajectories
        whole = [each for each in lines if len(each.frames) == FRAMES and not each.overlay]
        if not (line := max(whole, key=lambda each: area(as_quad(each.quads[0])), default=None)):
            continue
        place = {"old": line.text, "vertical": line.vertical, "frames": line.frames, "quads": line.quads}
        new = words_near(len(line.text), not line.text.isascii(), 0)[0]
        try:
            (frames, replacing), (_, removing) = (
                timed(edited, clip, Edit(text=e, **place), lines) for e in (new, "")
            )
        except Rejected as refusal:
            print(f"| {name} | {refusal.reason} | | | | |")
            continue
        encoding = timed(write_clip, iter(frames), clip.info, io.BytesIO(mp4), io.BytesIO(), "mp4", 0)[1]
        seconds = (replacing, removing, encoding, timed(inpainted, clip, line)[1])
        size = "{:.0f}×{:.0f}".format(*quad_size(as_quad(line.quads[0])))
        print(f"| {name} | {size} | {' | '.join(f'{each:.2f}' for each in seconds)} |")


if __name__ == "__main__":
    main()
