"""Whole pairs: which lines go, and their labels."""

import cv2
import numpy as np
import pytest

from glyphmill.evaluate.rewards import span_rewards, text_rewards
from glyphmill.geometry import as_quad, bounding_box, box_quad, flatten, grow
from glyphmill.media.images import decode_image
from glyphmill.posters.insertion.attributes import colour_name
from glyphmill.posters.insertion.panels import find_panel
from glyphmill.records.trajectories import Annotation, Trajectory
from glyphmill.synthetic.canvas import Canvas, ellipse, rectangle
from glyphmill.synthetic.posters import make_poster
from glyphmill.synthetic.text_lines import TextSpec, write
from support.insertion import (
    ANNOTATION,
    BLUE,
    CLEAN,
    IMAGE,
    WHITE,
    amended,
    draw,
    make,
    source_of,
    texts,
)


def test_a_pair_is_the_poster_with_and_without_its_lines(pair, ocr):
    assert set(pair.files) == {"source.png", "target.png"}
    assert (decode_image(pair.files["target.png"]) == IMAGE).all()
    assert cv2.absdiff(source_of(pair), CLEAN).max() <= 3
    assert texts(pair) == ["春季新品", "TEA 500", "正品保证", "全场包邮"]
    assert (pair.labels.existing_boxes, pair.labels.eraser, pair.labels.judged_by) == (
        [],
        "opencv",
        "measured",
    )
    assert make(ocr)[0] == pair


def test_lines_whose_shadows_run_together_each_take_their_own(ocr):
    canvas, ground = Canvas((320, 170), 1), (40, 90, 150)
    canvas.image[:] = ground
    rows = {"限时特惠": 55, "全场包邮": 107}
    for text, y in rows.items():
        write(canvas, TextSpec(text, (162, y + 3), 44, (0, 0, 0), bold=True))
    canvas.image[:] = (cv2.GaussianBlur(canvas.image, (0, 0), 3) + np.array(ground)) // 2
    quads = [
        grow(write(canvas, TextSpec(text, (160, y), 44, WHITE, bold=True)), 3, 3) for text, y in rows.items()
    ]
    lines = [
        Trajectory(
            track_id=at, text=text, confidence=1, vertical=False, frames=[0], quads=[flatten(quads[at])]
        )
        for at, text in enumerate(rows)
    ]
    annotation = Annotation(trajectories=lines)
    draft, _ = make(ocr, canvas.image, annotation)
    assert texts(draft) == list(rows)
    assert np.abs(source_of(draft) - np.array(ground)).max() <= 6
    misread = amended(annotation, 1, text="全场包邮3")
    draft, reasons = make(ocr, canvas.image, misread)
    assert (texts(draft), reasons) == (["限时特惠"], ["unsure_reading"])
    assert np.abs(source_of(draft)[:80] - np.array(ground)).max() <= 6
    assert cv2.absdiff(source_of(draft), canvas.image)[92:].max() <= 6


def test_attributes_are_measured(pair):
    headline, _, column, offer = (span.attributes for span in pair.labels.spans)
    assert (headline.colour, headline.position, headline.size) == ("blue", "top_left", "large")
    assert (column.colour, column.direction, column.position, column.tilt) == (
        "black",
        "vertical",
        "right",
        0,
    )
    assert (offer.colour, offer.panel_colour, offer.size) == ("white", "red", "medium")
    assert headline.panel_colour is column.panel_colour is None
    assert (headline.effect, headline.font_style, headline.panel) == ("outline", "sans", "none")
    assert (offer.effect, offer.weight, offer.panel) == ("none", "regular", "rounded")


@pytest.mark.parametrize(
    ("shape", "name"),
    [
        (rectangle(60, 90, 140, 60), "rectangle"),
        (rectangle(-9, 90, 600, 60), "rectangle"),
        (rectangle(60, 90, 140, 60, 30), "rounded"),
        (ellipse(130, 120, 60, 60), "circle"),
        (np.array([[50, 90], [210, 90], [185, 120], [210, 150], [50, 150], [75, 120]]), "irregular"),
    ],
)
def test_a_panel_has_a_shape_and_a_colour(shape, name):
    canvas = Canvas((480, 340), 1)
    canvas.image[:] = (236, 232, 224)
    canvas.fill(shape, BLUE)
    panel = find_panel(canvas.image, box_quad((95, 104, 165, 136)))
    assert (panel.shape, colour_name(panel.colour)) == (name, "blue")


def test_a_line_that_runs_off_the_poster_stays(ocr):
    image, _, annotation = draw([TextSpec("春季新品", (392, 50), 48, BLUE, bold=True)])
    assert make(ocr, image, annotation)[0] is None


def test_a_blank_banner_has_no_panel_whatever_the_quad():
    for quad in (box_quad((100, 40, 400, 80)), as_quad([110, 40, 198, 40, 208, 80, 100, 80])):
        assert find_panel(np.full((120, 750, 3), 200, np.uint8), quad).shape == "none"


def test_a_small_line_that_stays_is_not_bitten_by_the_outline_above_it(ocr):
    headline = TextSpec("春季新品", (240, 60), 90, WHITE, bold=True, outline=BLUE)
    for y in range(110, 122, 2):
        image, _, annotation = draw([headline, TextSpec("全场满减包邮到家", (240, y), 16, (20, 20, 20))])
        draft, _ = make(ocr, image, amended(annotation, 1, confidence=0.5))
        small = image.max(2) < 90
        assert draft is None or (source_of(draft) != image).any(2)[small].mean() < 0.02


def test_an_unsure_line_goes_only_if_its_bare_ink_reads_the_same(ocr):
    draft, reasons = make(ocr, annotation=amended(ANNOTATION, 1, confidence=0.85))
    assert (reasons, draft.labels.spans[0].text) == ([], "春季新品")
    assert draft.labels.spans[0].confidence >= 0.95
    draft, reasons = make(ocr, annotation=amended(ANNOTATION, 1, confidence=0.85, text="春李新品"))
    assert (reasons, len(draft.labels.spans)) == (["unsure_reading"], 3)


def test_the_true_target_earns_full_marks_beside_tilted_text_that_stays(ocr):
    lines = [
        TextSpec("厂家直销全国联保", (150, 130), 30, BLUE, degrees=35),
        TextSpec("新品上市", (90, 190), 28, BLUE),
    ]
    image, _, annotation = draw([*lines, TextSpec("限时特惠", (200, 70), 26, BLUE)])
    draft, _ = make(ocr, image, amended(annotation, 0, confidence=0.5))
    asked, labels = ([image], [texts(draft)]), draft.labels
    assert span_rewards(*asked, [labels.existing_quads], ocr) == 1
    assert span_rewards(*asked, [labels.existing_boxes], ocr) < 1  # the upright box hides a span


def test_old_text_that_the_build_missed_costs_the_true_target_nothing(ocr):
    draft, _ = make(ocr, annotation=Annotation(trajectories=ANNOTATION.trajectories[:2]))
    asked = ([texts(draft)], [draft.labels.existing_quads], ocr)
    assert span_rewards([IMAGE], *asked) == 0.5
    assert span_rewards([IMAGE], *asked, sources=[source_of(draft)]) == 1
    assert text_rewards([IMAGE], [source_of(draft)], *asked) > 1.95


def test_a_line_under_text_that_stays_is_no_span(ocr):
    over = flatten(grow(as_quad(ANNOTATION.trajectories[1].quads[0]), 8, 8))
    draft, reasons = make(ocr, annotation=ANNOTATION.model_copy(update={"unread": [over]}))
    assert reasons == ["touches_text"]
    assert "春季新品" not in texts(draft)


def test_unsure_and_unread_text_stays_and_is_listed(ocr):
    *lines, unread = amended(ANNOTATION, 0, confidence=0.5).trajectories
    draft, reasons = make(ocr, annotation=Annotation(trajectories=lines, unread=unread.quads))
    assert (texts(draft), reasons) == (["春季新品", "正品保证"], ["unsure_reading"])
    boxes = [bounding_box(as_quad(line.quads[0]), 480, 340) for line in (lines[0], unread)]
    assert draft.labels.existing_boxes == boxes
    assert draft.labels.existing_quads == [lines[0].quads[0], unread.quads[0]]
    for x1, y1, x2, y2 in boxes:
        assert (source_of(draft) == IMAGE)[y1:y2, x1:x2].all()


@pytest.mark.parametrize("label", ["春季新", "春季新品上", "季新"])
def test_a_label_that_misses_or_adds_a_character_makes_no_span(ocr, label):
    draft, reasons = make(ocr, annotation=amended(ANNOTATION, 1, text=label))
    assert label not in texts(draft)
    assert reasons == ["unsure_reading"]


def test_an_icon_in_the_quad_is_not_erased_unnamed(ocr):
    image, _, annotation = draw([TextSpec("七天退换", (130, 120), 30, BLUE)])
    cv2.fillPoly(image, [np.array([[200, 134], [214, 106], [228, 134], [214, 126]])], BLUE)
    quad = as_quad(annotation.trajectories[0].quads[0])
    quad[1:3, 0] = 233
    draft, reasons = make(ocr, image, amended(annotation, 0, quads=[flatten(quad)]))
    assert draft is None
    assert len(reasons) == 1


def test_a_trademark_sign_is_not_erased_unnamed(ocr):
    image, _, annotation = draw([TextSpec("七天退换", (130, 120), 40, BLUE)])
    cv2.circle(image, (221, 108), 6, BLUE, 2)
    quad = as_quad(annotation.trajectories[0].quads[0])
    quad[1:3, 0] = 231
    draft, (reason,) = make(ocr, image, amended(annotation, 0, quads=[flatten(quad)]))
    assert draft is None and reason in ("not_only_text", "unread_ink", "unsure_reading")
    draft, _ = make(ocr, image, annotation)  # with the sign outside the quad
    assert draft is None or (source_of(draft) == image)[100:116, 215:229].all()


def test_small_print_that_was_not_detected_is_not_erased_unnamed(ocr):
    image, _, annotation = draw(
        [TextSpec("七天退换", (130, 120), 44, BLUE), TextSpec("FREE RETURNS", (130, 149), 10, BLUE)]
    )
    quad = as_quad(annotation.trajectories[0].quads[0])
    quad[2:, 1] = 157
    alone = Annotation(trajectories=amended(annotation, 0, quads=[flatten(quad)]).trajectories[:1])
    draft, reasons = make(ocr, image, alone)
    assert (source_of(draft) == image)[145:155].all() if draft else len(reasons) == 1


def test_lines_whose_outlines_meet_go_or_stay_together(ocr):
    lines = [
        TextSpec(text, (120, y), 40, WHITE, bold=True, outline=BLUE)
        for text, y in (("国画用品", 50), ("品质苗圃", 91))
    ]
    image, clean, annotation = draw(lines)
    assert cv2.absdiff(source_of(make(ocr, image, annotation)[0]), clean).max() <= 4
    assert make(ocr, image, amended(annotation, 1, confidence=0.5)) == (
        None,
        ["unsure_reading", "touches_text"],
    )


def test_a_generated_poster_loses_its_text_and_nothing_else(ocr):
    poster = make_poster(3, size=560)
    draft, _ = make(ocr, poster.image, poster.truth.annotation())
    assert len(draft.labels.spans) >= 0.7 * len(poster.truth.tracks)
    source = source_of(draft)
    repainted = (source != poster.image).any(2)
    assert cv2.PSNR(source[repainted], poster.clean[repainted]) > 38


def test_a_lone_character_goes_only_if_nothing_else_goes_with_it(ocr):
    image, _, annotation = draw([TextSpec("赠", (130, 110), 64, BLUE)])
    assert make(ocr, image, annotation)[0] is not None
    cv2.circle(image, (130, 162), 9, BLUE, 3)
    quad = as_quad(annotation.trajectories[0].quads[0])
    quad[2:, 1] = 177
    assert make(ocr, image, amended(annotation, 0, quads=[flatten(quad)])) == (None, ["not_only_text"])
