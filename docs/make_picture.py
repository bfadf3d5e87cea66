"""Draw the README's picture from the demo's own output.

glyphmill demo && python docs/make_picture.py [glyphmill-demo/dataset] [--out docs/demo.jpg]
"""

import argparse
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
from PIL import ImageDraw, ImageFont

import glyphmill
from glyphmill.dataset.samples import Sample
from glyphmill.geometry import Image, as_quad, box_quad, quad_size
from glyphmill.glyphs.reference import reference_face
from glyphmill.media.previews import surroundings, view

WIDTH, HEIGHT, MARGIN, GAP = 1400, 644, 24, 8
FRAME, POSTER, ZOOM = 332, 270, (216, 131)
PAGE, INK, FAINT = "#f5f6f8", "#1b2230", "#5f6b7e"
NEW_TEXT = "字形工坊"


class Sheet:
    def __init__(self) -> None:
        self.image = PIL.Image.new("RGB", (WIDTH, HEIGHT), PAGE)

    def write(self, x: float, y: int, text: str, size: int, colour: str) -> float:
        """Returns where the text ends."""
        font = ImageFont.truetype(reference_face().file.path, size)
        ImageDraw.Draw(self.image).text((x, y), text, colour, font, anchor="ls")
        return x + font.getlength(text)

    def row(self, x: int, y: int, title: str, about: str, pictures: dict[str, Image]) -> int:
        self.write(self.write(x, y, title, 23, INK) + 12, y, about, 17, FAINT)
        for caption, picture in pictures.items():
            self.image.paste(PIL.Image.fromarray(picture), (x, y + 14))
            self.write(x, y + len(picture) + 36, caption, 16, FAINT)
            x += picture.shape[1] + GAP
        return x


def clip_pictures(sample: Sample) -> dict[str, Image]:
    line = max(sample.labels.trajectories, key=lambda each: min(quad_size(as_quad(each.quads[0]))))
    *_, last = sample.frames()
    reference = glyphmill.glyph_reference([last], NEW_TEXT, {0: line.quads[-1]}, line.vertical)[0][0]
    return sample.views(FRAME) | {f"glyph reference for {NEW_TEXT}": view(reference, (FRAME, FRAME))}


def pair_pictures(sample: Sample) -> dict[str, Image]:
    edits = [box_quad(sample.labels.box)] if sample.subset == "replacement" else []
    return {name: view(sample.image(name), (POSTER, POSTER), quads=edits) for name in ("source", "target")}


def zoom(sample: Sample) -> Image:
    source, target = sample.image("source"), sample.image("target")
    box = surroundings(box_quad(sample.labels.box), source, 0.1, ZOOM[0] / ZOOM[1])
    above, below = (cv2.resize(view(each, ZOOM, box), ZOOM) for each in (source, target))
    return np.vstack([above, np.full((GAP, above.shape[1], 3), 245, np.uint8), below])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("dataset", nargs="?", default="glyphmill-demo/dataset")
    parser.add_argument("--out", default=Path(__file__).with_name("demo.jpg"))
    args = parser.parse_args()
    dataset = glyphmill.open_dataset(args.dataset)
    clip = max(dataset.samples("video"), key=lambda each: (each.labels.width, len(each.labels.trajectories)))
    insertion = max(dataset.samples("insertion"), key=lambda each: len(each.labels.spans))
    others = (
        each for each in dataset.samples("replacement") if each.labels.source != insertion.labels.source
    )
    replacement = max(others, key=lambda each: min(quad_size(as_quad(each.labels.quad))))

    sheet = Sheet()
    sheet.row(MARGIN, 42, "video", "windows of a clip, with each line's text and quads", clip_pictures(clip))
    x = sheet.row(MARGIN, 318, "insertion", "text erased, to be put back", pair_pictures(insertion))
    about = f"a character swapped for a rare one: {replacement.labels.old} → {replacement.labels.new}"
    sheet.row(x + 24, 318, "replacement", about, pair_pictures(replacement) | {"zoomed": zoom(replacement)})
    sheet.image.save(args.out, quality=86, subsampling=0, optimize=True)


if __name__ == "__main__":
    main()
