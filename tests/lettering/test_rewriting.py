import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from glyphmill.config.replacement import ReplacementSettings
from glyphmill.geometry import grow
from glyphmill.glyphs.fonts import load_fonts
from glyphmill.lettering.masks import quad_mask
from glyphmill.lettering.new_texts import NewTexts
from glyphmill.lettering.rewriting import LineRewriter
from glyphmill.lettering.rewriting.layout import TypeMetrics, lay_out
from glyphmill.lettering.rewriting.spans import changed_spans
from glyphmill.lettering.target_characters import find_targets
from glyphmill.synthetic.text_lines import TextSpec
from support.signs import INK, line, sign

FONTS = load_fonts("starter")
texts = st.text("Ab9 .元店", min_size=1, max_size=8).filter(str.strip)


def rewritten(spec, new, ocr, *others):
    picture, (quad, *beside) = sign((420, 300), spec, *others)
    beside = [grow(each, 3, 3) for each in beside]
    rewrite = LineRewriter(picture, grow(quad, 4, 4), spec.vertical, beside, ocr, FONTS, spec.text).replace(
        new
    )
    return picture, cv2.convertScaleAbs(rewrite.target), rewrite, beside


@pytest.mark.parametrize(
    ("old", "new", "style"),
    [
        ("OPEN", "营业中", {}),
        ("新品上市", "Sale", {}),
        ("茶馆", "杂货铺", {"vertical": True, "serif": True}),
        ("Harbour", "Museum", {"serif": True, "degrees": 8}),
    ],
)
def test_any_script_replaces_any_other_in_the_likest_face_and_the_same_colour(old, new, style, ocr):
    _, target, rewrite, _ = rewritten(line(old, (210, 150), **style), new, ocr)
    assert ocr.read(target, rewrite.quad, style.get("vertical", False)).text == new
    assert next(face.style for face in FONTS.faces if face.id == rewrite.font) == (
        "song" if "serif" in style else "hei"
    )
    assert np.abs(target.min((0, 1)).astype(int) - INK).max() < 30


def test_an_outline_is_kept(ocr):
    spec = TextSpec("新品上市", (210, 150), 56, (250, 220, 40), bold=True, outline=(150, 20, 20))
    picture, target, _, _ = rewritten(spec, "全场八折", ocr)
    for colour in (spec.paint, spec.outline):
        before, after = ((np.abs(each.astype(int) - colour).max(2) < 40).sum() for each in (picture, target))
        assert 0.6 < after / before < 1.6


def test_the_rest_of_a_line_and_its_neighbours_stay(ocr):
    picture, target, _, (beside,) = rewritten(
        line("男童外套", (150, 150)), "女孩外套", ocr, line("特价", (290, 150))
    )
    assert np.array_equal(picture[:, 156:], target[:, 156:])
    picture, target, _, (beside,) = rewritten(
        line("OPEN", (150, 150)), "CLOSING", ocr, line("DAILY", (290, 150))
    )
    assert np.array_equal(*(each[quad_mask(picture.shape, beside)] for each in (picture, target)))


@given(texts, texts)
def test_every_changed_span_gives_the_new_text(old, new):
    spans = list(changed_spans(old, new))
    assert spans[-1] == (0, len(old), new)
    assert {old[: each.start] + each.text + old[each.stop :] for each in spans} == {new}
    assert all(each.text.strip() in ("", each.text) for each in spans[:-1])


@given(texts, st.integers(0, 1), st.floats(20, 300), st.floats(20, 300), st.sampled_from([0, 0.5, 1]))
def test_a_layout_stays_in_its_room_and_in_order(text, along, width, height, anchor):
    room, metrics = np.array([(0, 0), (width, height)]), TypeMetrics(np.array([40.0, 40.0]), height / 2, 0.1)
    layout = lay_out(FONTS.faces[0], text.strip(), metrics, along, room / 2, room, anchor)
    assert (layout.extent[0] > -1e-6).all() and (layout.extent[1] < room[1] + 1e-6).all()
    assert (np.diff([rect[:, along].mean() for rect in layout.rects]) > 0).all()


@given(st.integers(0, 1000), st.integers(2, 20))
def test_new_texts_differ_from_the_old_and_avoid_barred_characters(seed, length):
    new = NewTexts(find_targets(ReplacementSettings(characters="钒鑫")), np.random.default_rng(seed), "店")
    assert "店" not in new.word("书店", length, chinese=True)
    assert new.word("OPEN", length, chinese=False).isupper()
    assert set(new.characters(None, length, 20)) == {"钒"}
    price = new.number("19.90")
    assert price[0] not in "01" and price[2] == "." and len(price) == 5
