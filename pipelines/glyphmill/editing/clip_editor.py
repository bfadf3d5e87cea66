"""From a clip's file and the user's wishes to an edited file, whatever paints the frames."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import av

from glyphmill.config.ocr import OcrSettings
from glyphmill.config.tracking import TrackingSettings
from glyphmill.console_log import ConsoleLog
from glyphmill.editing.edit_requests import BoxEdit, described, edits_for, span_of
from glyphmill.editing.predicting import Url, new_file
from glyphmill.errors import Rejected, UsageError
from glyphmill.geometry import flatten
from glyphmill.media.clips import Clip
from glyphmill.media.remuxing import WORST_CRF, container_for, write_clip
from glyphmill.ocr import load_ocr
from glyphmill.records.benchmark import Edit
from glyphmill.records.trajectories import Trajectory
from glyphmill.storage.cache import models_folder
from glyphmill.storage.folder import locate
from glyphmill.storage.secrets import public_url
from glyphmill.video.box_tracking import track_box
from glyphmill.video.editing import check_frames
from glyphmill.video.tracking import track_text


@dataclass(frozen=True)
class ClipRequest:
    edits: Sequence[Edit]
    lines: Sequence[Trajectory]
    """All the clip's text, if OCR has looked for it."""
    caption: str
    seed: int


class ClipEditor(ABC):
    """`crf` is x264's; 0 is lossless."""

    def __init__(self, models: str | None, crf: int, log: ConsoleLog) -> None:
        if not 0 <= crf <= WORST_CRF:
            raise UsageError(f"--crf must be from 0 (lossless) to {WORST_CRF}.")
        self.models, self.crf, self.log = models_folder(models), crf, log

    def edit_clip(
        self,
        source: Url,
        out: Url,
        replace: Sequence[Sequence[str]] = (),
        *,
        remove: Sequence[str] = (),
        boxes: Sequence[BoxEdit] = (),
        edits: Sequence[Edit] = (),
        caption: str = "",
        seed: int = 0,
        overwrite: bool = False,
    ) -> list[Edit]:
        """Make each (old, new) of `replace` and `remove` each text, wherever OCR finds it.

        Then follow and edit the `boxes`, and make the `edits`. Gives all of them.
        """
        named = [*replace, *((old, "") for old in remove)]
        if not (named or boxes or edits):
            raise UsageError(
                "Say what to change, with --replace OLD NEW, --remove OLD, --box or --edits FILE."
            )
        fs, path = locate(str(source))
        try:
            with (
                fs.open(path, "rb") as pictures,
                fs.open(path, "rb") as sound,
                new_file(out, overwrite) as file,
            ):
                clip, kind = Clip(pictures, maps_tones=False), container_for(str(out), sound)
                edits, lines = [*(self._followed(clip, box) for box in boxes), *edits], []
                if named:
                    self.log.note("Finding the text.")
                    ocr = load_ocr(OcrSettings(), self.models)
                    lines = track_text(clip, ocr, TrackingSettings()).trajectories
                    edits = [*edits_for(lines, named, self.log.note), *edits]
                check_frames(edits, clip)
                frames = self._edit(clip, ClipRequest(edits, lines, caption, seed))
                shown = (next(frames) for _ in self.log.track(range(clip.info.frame_count), "Editing frames"))
                write_clip(shown, clip.info, sound, file, kind, self.crf)
        except Rejected as rejection:
            raise UsageError(f"Cannot edit {public_url(str(source))}: {rejection.detail}.") from None
        return list(edits)

    @abstractmethod
    def _edit(self, clip: Clip, request: ClipRequest) -> Iterator[av.VideoFrame]:
        """The clip's frames, as it stores them. Raises Rejected for an edit that cannot be made."""

    def _followed(self, clip: Clip, box: BoxEdit) -> Edit:
        info = clip.info
        if not 0 <= box.frame < info.frame_count:
            raise UsageError(
                f"The box is on frame {box.frame}, but the clip has 0 to {info.frame_count - 1}."
            )
        places = track_box(clip, box.frame, box.quad_within(info.width, info.height), bool(box.old))
        edit = box.along(list(places), list(map(flatten, places.values())))
        self.log.note(f"{described(edit)}{span_of(edit.frames)}.")
        return edit
