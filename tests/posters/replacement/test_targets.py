import pytest

from glyphmill.config.replacement import ReplacementSettings
from glyphmill.errors import UsageError
from glyphmill.geometry import box_quad
from glyphmill.glyphs.faces import Face
from glyphmill.glyphs.fonts import FontSet, load_fonts
from glyphmill.posters.replacement import check_targets
from glyphmill.posters.replacement.checks import glyph_score
from support.lettered import Lettered

UNDRAWN = "𠀀"  # in neither starter font


def starter_without(sans="", serif=""):
    faces = zip(load_fonts("starter").faces, (sans, serif), strict=True)
    return FontSet(
        tuple(
            Face(face.record.model_copy(update={"denied": {"blank": lost}}), face.file)
            for face, lost in faces
        )
    )


def notices(ocr, **settings):
    return check_targets(ReplacementSettings(**settings), ocr.alphabet, load_fonts("starter"))


def test_targets_that_the_recognizer_lacks_are_named_up_front(ocr):
    (notice,) = notices(ocr, characters="邸凓勠")
    assert "glyph_score is null" in notice
    assert notice.endswith("凓 勠")
    assert any("凓" in each and "null" in each for each in notices(ocr))


def test_a_target_that_the_recognizer_lacks_has_no_score_rather_than_zero(ocr):
    pairs = Lettered("新品上市").pairs(ocr, pairs_per_poster=8, characters="邸勠")
    scores = {labels.new: labels.glyph_score for labels, _, _ in pairs}
    assert scores["勠"] is None
    assert scores["邸"] > 0.5


def test_one_unknown_character_does_not_pass_for_another(ocr):
    assert glyph_score(Lettered("凓").image, box_quad((210, 210, 270, 270)), "勠", ocr) is None


def test_unusable_targets_are_named(ocr):
    said = notices(ocr, characters=f"邸 A乂{UNDRAWN}鬣", min_strokes=3)
    assert [each.rpartition(": ")[2] for each in said] == ["A", f"乂 {UNDRAWN}"]
    assert notices(ocr, characters=f"邸{UNDRAWN}") == [
        f"No font draws these targets, so they are not used: {UNDRAWN}"
    ]


@pytest.mark.parametrize("settings", [{"min_strokes": 60}, {"characters": "abc"}, {"characters": UNDRAWN}])
def test_settings_that_leave_no_target_are_refused(ocr, settings):
    with pytest.raises(UsageError, match=r"replacement\.characters"):
        notices(ocr, **settings)


def test_a_font_is_never_chosen_for_a_character_that_it_lacks(ocr):
    fonts = starter_without(sans="岚", serif="邸")
    pairs = Lettered("新品上市").pairs(ocr, fonts=fonts, pairs_per_poster=12, characters=f"岚邸{UNDRAWN}")
    assert {(labels.new, labels.font) for labels, _, _ in pairs} == {
        ("邸", "starter-sans"),
        ("岚", "starter-serif"),
    }


def test_a_line_is_never_reset_in_a_font_that_lacks_part_of_it(ocr):
    pairs = Lettered("316L不锈钢").pairs(ocr, fonts=starter_without(serif="L"), reset_share=1)
    assert {labels.font for labels, _, _ in pairs} == {"starter-sans"}
