import numpy as np
import pytest

import glyphmill
from glyphmill.geometry import box_quad, extent, flatten, grow
from glyphmill.lettering.label_check import check_label
from glyphmill.lettering.second_reading import SecondReading, read_again
from glyphmill.media.clips import encode_clip
from glyphmill.media.images import encode_png
from glyphmill.records.trajectories import Trajectory
from support.builds import quick, without_workers
from support.signs import line, sign

SIZE = (480, 160)


def fault(picture, quad, label, ocr, skipped=()):
    """`skipped` are the characters that a recognizer which gave `label` would not have fired on."""
    quad = grow(quad, 4, 4)
    seen = read_again(
        picture,
        Trajectory(track_id=0, text=label, confidence=1, vertical=False, frames=[0], quads=[flatten(quad)]),
        ocr,
    )
    drop = check_label(picture, quad, label, False, SecondReading(label, np.delete(seen.positions, skipped)))
    return drop and drop.reason


def with_raised(head, cents):
    picture, quads = sign(SIZE, line(head, (100, 80), 56, from_left=True))
    _, top, right, _ = extent(quads[0])
    picture, quads = sign(
        SIZE,
        line(head, (100, 80), 56, from_left=True),
        line(cents, (right + 4, top + 12), 30, from_left=True),
    )
    return picture, box_quad(extent(np.vstack(quads)))


@pytest.mark.parametrize("serif", [False, True])
@pytest.mark.parametrize("text", ["全场八折起", "BUY ONE", "Café 12.5%", "AB-1234", "仅售99元"])
def test_a_true_label_passes(text, serif, ocr):
    picture, (quad,) = sign(SIZE, line(text, (240, 80), 44, serif=serif))
    assert fault(picture, quad, text, ocr) is None


@pytest.mark.parametrize(
    ("text", "label", "skipped", "reason"),
    [
        ("全场八折起", "全场折起", [2], "unread_ink"),
        ("AB-1234", "AB1234", [2], "unread_ink"),
        ("10,000元", "10,000", [6], "unread_ink"),
        ("Café crème", "Cafe creme", [], "unread_ink"),
        ("BUY ONE", "BUYONE", [], "missing_space"),
    ],
)
def test_what_a_label_passes_over_is_found(text, label, skipped, reason, ocr):
    picture, (quad,) = sign(SIZE, line(text, (240, 80), 44))
    assert fault(picture, quad, label, ocr, skipped) == reason


def test_no_subset_takes_raised_cents_for_a_larger_number(tmp_path):
    picture, _ = with_raised("仅售12", "99")
    control, _ = sign(SIZE, line("新品上市", (240, 80), 56))
    image = np.vstack([picture, control])
    (tmp_path / "in").mkdir()
    (tmp_path / "in/poster.png").write_bytes(encode_png(image))
    (tmp_path / "in/clip.mp4").write_bytes(encode_clip((np.roll(image, n, (0, 1)) for n in range(33)), 25))
    settings = quick(
        replacement__pairs_per_poster=8, replacement__word_share=0.5, replacement__min_confidence=0.6
    )
    with without_workers():
        glyphmill.build(tmp_path / "in", tmp_path / "data", settings, workers=1)
    data = glyphmill.open_dataset(tmp_path / "data")
    rows = data.index.to_pylist()
    assert {text for row in rows for text in row["texts"]} == {"新品上市"}
    assert {row["subset"] for row in rows} == {"video", "video_pairs", "insertion", "replacement"}
    assert "raised_digits" in data.table("rejects")["reason"].to_pylist()
