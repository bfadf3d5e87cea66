"""Roles of lines on drawn posters, and what insertion and replacement do with them."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from glyphmill import load_settings
from glyphmill.config.insertion import InsertionSettings
from glyphmill.config.reading import ReadingSettings
from glyphmill.config.replacement import ReplacementSettings
from glyphmill.errors import UsageError
from glyphmill.geometry import as_quad, box_quad, flatten
from glyphmill.glyphs.fonts import load_fonts
from glyphmill.lettering.erasers import InpaintingEraser
from glyphmill.posters.insertion import make_insertion
from glyphmill.posters.poster import Poster
from glyphmill.posters.reading import read_poster
from glyphmill.posters.replacement import make_replacements
from glyphmill.posters.roles import with_roles
from glyphmill.posters.roles.agreement import with_agreement
from glyphmill.posters.roles.views import page_views
from glyphmill.posters.roles.wording import wording_evidence
from glyphmill.records.base import Drop
from glyphmill.records.prompts import Wording
from glyphmill.records.trajectories import ROLES, Annotation, Trajectory
from glyphmill.report.reasons import MEANINGS
from glyphmill.synthetic.canvas import WHITE, Canvas, rectangle
from glyphmill.synthetic.posters import make_poster, small_poster
from glyphmill.synthetic.products import PRODUCTS, paint_product
from glyphmill.synthetic.text_lines import TextSpec, write

BRANDS = {product.brand for product in PRODUCTS}
WORDS = {
    "zh": ("清晨的第一口", "山泉慢煮", "小满杂货"),
    "en": ("Made for mornings", "Slow brewed", "maple corner"),
}


def annotated(lines):
    """From (text, quad) pairs."""
    return Annotation(
        trajectories=[
            Trajectory(track_id=n, text=text, confidence=1, vertical=False, frames=[0], quads=[flatten(quad)])
            for n, (text, quad) in enumerate(lines)
        ]
    )


def roles(image, lines):
    return [line.role for line in with_roles(image, annotated(lines)).trajectories]


def shop_image(language="zh"):
    """A headline, a band, a jar with a label, and a pale name across the jar. No word tells a role."""
    headline, promise, seller = WORDS[language]
    canvas = Canvas((640, 640), 640)
    canvas.image[:] = (226, 232, 238)
    label, room = paint_product(canvas, PRODUCTS[2], (0.5, 0.84), 0.78, (150, 70, 20))
    canvas.fill(rectangle(0, 0.88, 1, 0.12), (200, 24, 30))
    specs = [
        TextSpec(headline, (0.5, 0.11), 0.085, (150, 20, 20), bold=True),
        TextSpec(promise, (0.5, 0.94), 0.06, WHITE, bold=True),
        TextSpec("HONEY", label, 0.06, (52, 44, 40), serif=True, bold=True, max_length=room),
    ]
    lines = [(spec.text, write(canvas, spec)) for spec in specs]
    unmarked = canvas.image.copy()
    lines.append((seller, write(canvas, TextSpec(seller, (0.5, 0.42), 0.075, WHITE, bold=True, spacing=0.3))))
    return cv2.addWeighted(canvas.image, 0.45, unmarked, 0.55, 0), lines


SHOP_ROLES = ["copy", "copy", "product", "watermark"]


@pytest.mark.parametrize("language", WORDS)
def test_the_picture_alone_tells_the_three_roles(language):
    image, lines = shop_image(language)
    assert roles(image, lines) == SHOP_ROLES


@pytest.mark.parametrize("scale", [0.5, 6])
def test_roles_do_not_depend_on_the_size(scale):
    image, lines = shop_image()
    scaled = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    assert roles(scaled, [(text, quad * scale) for text, quad in lines]) == SHOP_ROLES


@pytest.mark.parametrize("seed", range(6))
def test_the_demo_posters_have_copy_and_a_brand_on_the_product(seed):
    for poster in (make_poster(seed), small_poster(seed)):
        lines = [(track.text, as_quad(track.quads[0])) for track in poster.truth.tracks]
        assert roles(poster.image, lines) == ["product" if text in BRANDS else "copy" for text, _ in lines]


def test_reading_a_poster_gives_roles(ocr):
    found = read_poster(shop_image()[0], ocr, ReadingSettings()).trajectories
    assert {line.text: line.role for line in found}.items() >= {
        "清晨的第一口": "copy",
        "HONEY": "product",
    }.items()


@pytest.mark.parametrize("axis", [0, 1])
def test_a_long_page_is_seen_in_sections_that_hold_each_line_once(axis):
    posters = [make_poster(seed, size=400) for seed in range(3)]
    page = np.concatenate([poster.image for poster in posters] * 10, axis)
    step = np.float32([400 * axis, 400 * (1 - axis)])
    lines = [
        (t.text, as_quad(t.quads[0]) + n * step) for n in (0, 13, 29) for t in posters[n % 3].truth.tracks
    ]
    quads = np.stack([quad for _, quad in lines])
    sections = [indexes for indexes, _ in page_views(page, quads, len(quads))]
    assert sorted(index for each in sections for index in each) == list(range(len(lines)))
    assert len(sections) <= 9
    right = [
        (role == "copy") != (text in BRANDS)
        for role, (text, _) in zip(roles(page, lines), lines, strict=True)
    ]
    assert np.mean(right) >= 0.85


@pytest.mark.parametrize("size", [(1, 1), (2, 3000), (40, 40)])
def test_odd_pictures_and_quads_still_get_roles(size):
    boxes = [(0, 0, 0, 0), (-20, -20, 5, 5), (0, 0, 1, 30), (3500, 3500, 3600, 3520)]
    found = roles(np.zeros((*size, 3), np.uint8), [("字", box_quad(box)) for box in boxes])
    assert len(found) == len(boxes) and set(found) <= set(ROLES)


def test_a_stored_role_stays_and_a_poster_without_lines_has_none():
    image, lines = shop_image()
    first, *others = annotated(lines).trajectories
    stored = Annotation(trajectories=[first.model_copy(update={"role": "watermark"}), *others])
    assert [line.role for line in with_roles(image, stored).trajectories] == ["watermark", *SHOP_ROLES[1:]]
    assert with_roles(image, annotated([])) == annotated([])


@pytest.mark.parametrize(
    ("text", "role"),
    [
        ("ＷＷＷ.EXAMPLE.ＣＯＭ", "watermark"),
        ("微信：abc12345", "watermark"),
        ("实物拍摄 盗图必究", "watermark"),
        ("@maple_corner", "watermark"),
        ("满199减20", "copy"),
        ("50% OFF", "copy"),
        ("Shop now", "copy"),
        ("净含量：500克", "product"),
        ("NET WT 12 OZ", "product"),
    ],
)
def test_wording_speaks_for_a_role(text, role):
    (evidence,) = wording_evidence([text])
    assert [each for each, odds in zip(ROLES, evidence, strict=True) if odds > 0] == [role]


@pytest.mark.parametrize("text", ["加厚防风", "Built for winter"])
def test_a_selling_point_speaks_against_a_watermark(text):
    assert wording_evidence([text])[0].argmin() == ROLES.index("watermark")


def test_an_address_is_a_watermark_even_where_it_is_set_like_copy():
    image, (headline, (_, quad), *others) = shop_image()
    assert roles(image, [headline, ("maple.example.com", quad), *others])[:2] == ["copy", "watermark"]


def test_latin_counts_against_copy_only_on_a_chinese_poster():
    assert not wording_evidence(["Wholesale coffee", "Slow brewed"]).any()
    assert wording_evidence(["Slow brewed", "山泉慢煮"])[0, ROLES.index("copy")] < 0


def test_a_doubtful_line_follows_its_block_and_not_a_distant_one():
    quads = np.stack([box_quad((0, top, 200, top + 30)) for top in (0, 40, 500)])
    evidence = np.float32([[-5, 0, -5], [0, -1, -5], [0, -1, -5]])
    assert with_agreement(evidence, quads).argmax(1).tolist() == [1, 1, 0]


def shop_poster(ocr):
    image, lines = shop_image()
    return Poster(image, with_roles(image, annotated(lines)), ocr)


def insertion(poster, mask=None, **settings):
    """The texts of the spans, and the reasons by text."""
    results = list(
        make_insertion(
            poster, InpaintingEraser(), InsertionSettings(**settings), Wording(language="zh"), mask
        )
    )
    spans = {span.text for each in results if not isinstance(each, Drop) for span in each.labels.spans}
    return spans, {each.text: each.reason for each in results if isinstance(each, Drop)}


def test_insertion_erases_only_the_roles_that_are_asked_for(ocr):
    poster = shop_poster(ocr)
    spans, reasons = insertion(poster)
    assert (spans, reasons) == (
        {"清晨的第一口", "山泉慢煮"},
        {"HONEY": "product_text", "小满杂货": "watermark_text"},
    )
    spans, others = insertion(poster, roles="product")
    assert (spans, others["山泉慢煮"]) == ({"HONEY"}, "copy_text")
    assert {*reasons.values(), *others.values()} <= MEANINGS.keys()


def test_a_product_mask_counts_against_copy_too(ocr):
    poster = shop_poster(ocr)
    mask = np.zeros(poster.image.shape[:2], np.uint8)
    mask[:130] = 255
    spans, reasons = insertion(poster, mask, product_masks=True)
    assert (spans, reasons["清晨的第一口"]) == ({"山泉慢煮"}, "on_product")


@pytest.mark.parametrize("role", ROLES)
def test_replacement_leaves_only_watermarks_alone(ocr, role):
    poster = shop_poster(ocr)
    line = poster.lines[1].model_copy(update={"role": role})
    poster, rng = replace(poster, annotation=Annotation(trajectories=[line])), np.random.default_rng(0)
    settings = ReplacementSettings(pairs_per_poster=1)
    results = list(make_replacements(poster, ocr, load_fonts("starter"), settings, "zh", rng))
    reasons = [each.reason for each in results if isinstance(each, Drop)]
    is_watermark = role == "watermark"
    assert ("watermark_text" in reasons, len(results) == len(reasons)) == (is_watermark, is_watermark)


def test_the_setting_takes_commas_in_any_order_and_refuses_other_words():
    assert load_settings().insertion.roles == ("copy",)
    assert load_settings({"insertion.roles": "product, copy"}).insertion.roles == ("copy", "product")
    for wrong in ("headline", ""):
        with pytest.raises(UsageError, match=r"insertion\.roles.*copy"):
            load_settings({"insertion.roles": wrong})
