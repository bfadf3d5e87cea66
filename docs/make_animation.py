"""Draw the README's moving before and after, from a generated street.

python docs/make_animation.py [--out docs/typeset.webp]
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import PIL.Image

import glyphmill
from glyphmill.media.clips import Clip
from glyphmill.synthetic.clips import ClipSpec, SyntheticClip

STREET = ClipSpec(2, frame_count=50, camera="orbit", occluder=True)
REPLACE = [("麦香烘焙", "字形工坊"), ("Bakery", "glyphmill"), ("OPEN", "营业中"), ("现烤面包", "鑫馨茶庄")]
REMOVE = ["免费打气"]
SIZE, GAP = (640, 360), 8


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--out", default=Path(__file__).with_name("typeset.webp"))
    out = parser.parse_args().out
    with tempfile.TemporaryDirectory() as folder:
        source, edited = SyntheticClip(STREET).save(Path(folder, "street.mp4")), Path(folder, "edited.mp4")
        glyphmill.VideoTypesetter().edit_clip(source, edited, REPLACE, remove=REMOVE)
        with source.open("rb") as before, edited.open("rb") as after:
            gap = np.full((SIZE[1], GAP, 3), 255, np.uint8)
            first, *rest = (
                PIL.Image.fromarray(np.hstack([old.pixels("rgb24", SIZE), gap, new.pixels("rgb24", SIZE)]))
                for old, new in zip(Clip(before).frames(), Clip(after).frames(), strict=True)
                if old.number % 2 == 0
            )
    first.save(out, save_all=True, append_images=rest, duration=120, loop=0, quality=72, method=6)


if __name__ == "__main__":
    main()
