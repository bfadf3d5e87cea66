"""One case of a user study, with nothing left by which a result could be told to be a method's."""

import io
from collections.abc import Mapping
from typing import NamedTuple

from glyphmill.errors import Rejected
from glyphmill.evaluate.poster_scores import resized_like
from glyphmill.evaluate.predictions import Method
from glyphmill.evaluate.store import Benchmark, sha256
from glyphmill.geometry import box_quad, flatten
from glyphmill.media.clips import Clip, encode_clip
from glyphmill.media.images import decode_image, encode_png
from glyphmill.records.benchmark import Case, InsertionCase, VideoCase
from glyphmill.review.scenes import with_font
from glyphmill.subsets.base import Json
from glyphmill.subsets.video_previews import quads_by_frame

QUALITY = 14  # x264's CRF. Higher is sent sooner, and hides small differences between methods.


class BlindComparison(NamedTuple):
    shown: dict[str, str | None]
    """As in a vote. It never reaches the browser."""
    scene: Json


def blind_comparison(benchmark: Benchmark, case: Case, methods: Mapping[str, Method]) -> BlindComparison:
    """The source, then the results in this order, all at the source's size and rate and in one format."""
    source = benchmark.read(case.source)
    stage = _Clips(source) if isinstance(case, VideoCase) else _Posters(source)
    media = [stage.medium(source)]
    panes: list[Json] = [{"title": "Source", "medium": 0, "outlines": True}]
    shown: dict[str, str | None] = {}
    for number, (name, method) in enumerate(methods.items(), 1):
        try:
            media.append(stage.medium(data := method.read(case)))
            shown[name] = sha256(data)
            pane: Json = {"medium": len(media) - 1}
        except Rejected:
            shown[name], pane = None, {"missing": "No usable result"}
        panes.append({"title": f"Result {number}", **pane})
    scene: Json = stage.fields | {"media": media, "panes": panes, "marks": _marks(case), "task": _task(case)}
    return BlindComparison(shown, with_font(scene, scene["task"]))


class _Clips:
    def __init__(self, source: bytes) -> None:
        self._info = info = Clip(io.BytesIO(source)).info
        self.fields = {
            "width": info.width,
            "height": info.height,
            "fps": info.fps,
            "frames": info.frame_count,
        }

    def medium(self, data: bytes) -> Json:
        clip, info = Clip(io.BytesIO(data)), self._info
        if clip.info.frame_count != info.frame_count:
            raise Rejected("wrong_length")
        size = (info.width + info.width % 2, info.height + info.height % 2)
        frames = (frame.pixels("rgb24", size, exact=False) for frame in clip.frames())
        return {"type": "video/mp4", "data": encode_clip(frames, info.fps, QUALITY, "ultrafast")}


class _Posters:
    def __init__(self, source: bytes) -> None:
        self._source = decode_image(source)
        self.fields = {"width": self._source.shape[1], "height": self._source.shape[0]}

    def medium(self, data: bytes) -> Json:
        return {"type": "image/png", "data": encode_png(resized_like(decode_image(data), self._source))}


def _marks(case: Case) -> list[Json]:
    if isinstance(case, VideoCase):
        return [{"quads": quads_by_frame(edit.frames, edit.quads)} for edit in case.edits]
    return [] if isinstance(case, InsertionCase) else [{"quads": [flatten(box_quad(case.box))]}]


def _task(case: Case) -> str:
    if isinstance(case, VideoCase):
        return "\n".join(f"{e.old} → {e.text}" if e.old else f"Add {e.text}" for e in case.edits)
    if isinstance(case, InsertionCase):
        return case.prompt or "Add " + ", ".join(case.spans)
    return f"{case.old or ''} → {case.new}"
