import subprocess
import sys
from dataclasses import replace

import cv2
import numpy as np
import pytest

from glyphmill.config.reading import ReadingSettings
from glyphmill.errors import Rejected
from glyphmill.geometry import area, as_quad, iou, shared_area
from glyphmill.ocr.orientation import read_any_way
from glyphmill.posters.reading import read_poster
from glyphmill.posters.reading.detection import MAX_BREADTH, detection_scale, find_quads
from glyphmill.posters.reading.quad_fitting import fit_phrases
from glyphmill.synthetic.posters import make_poster, small_poster
from support.signs import line, sign

SETTINGS = ReadingSettings()


def assert_holds(trajectory, ink):
    quad = as_quad(trajectory.quads[0])
    assert shared_area(quad, ink) / area(ink) > 0.98
    assert iou(quad, ink) > 0.5
    assert np.linalg.norm(quad[:, None] - ink, axis=2).argmin(1).tolist() == [0, 1, 2, 3]


def assert_reads(ocr, size, *lines):
    image, inks = sign(size, *lines)
    found = read_poster(image, ocr, SETTINGS).trajectories
    assert sorted(each.text for each in found) == sorted(each.text for each in lines)
    for written, ink in zip(lines, inks, strict=True):
        assert_holds(next(each for each in found if each.text == written.text), ink)


@pytest.mark.parametrize("seed", range(3))
def test_every_line_is_read_and_its_quad_holds_its_ink(ocr, seed):
    poster = make_poster(seed)
    found = {each.text: each for each in read_poster(poster.image, ocr, SETTINGS).trajectories}
    assert set(found) == {track.text for track in poster.truth.tracks}
    for track in poster.truth.tracks:
        assert found[track.text].vertical == track.vertical
        assert_holds(found[track.text], as_quad(track.quads[0]))


def test_strokes_that_stand_apart_stay_inside_the_quad(ocr):
    texts = ["二三十元", "一件八折！", "mini jigs", "小心台阶"]
    assert_reads(ocr, (320, 320), *(line(text, (160, 45 + 75 * row)) for row, text in enumerate(texts)))


def test_a_wide_gap_parts_chinese_phrases(ocr):
    assert_reads(ocr, (420, 120), line("凝聚精华", (125, 60)), line("魅力动人", (297, 60)))


def test_word_spaces_commas_and_wide_spacing_part_nothing(ocr):
    lines = (
        line("Made in Japan", (210, 40)),
        line("温和洁面，清爽一天", (210, 120)),
        line("全场包邮", (210, 200), spacing=0.7),
    )
    assert_reads(ocr, (420, 240), *lines)


def test_a_tiny_poster_of_one_character(ocr):
    assert_reads(ocr, (30, 50), line("月", (15, 25), 28))


@pytest.mark.parametrize("size", [(1, 1), (3, 5000), (5000, 3)])
def test_a_blank_picture_of_any_shape_has_no_lines(ocr, size):
    assert read_poster(sign(size)[0], ocr, SETTINGS).trajectories == []


@pytest.mark.parametrize("across", [False, True])
def test_lines_on_the_seams_of_a_long_page_are_found_once_and_whole(ocr, across):
    # Two tiles that share pixels 2020 to 2180.
    lines = [line("接缝", (40, 2020), 24), line("中间", (40, 2100), 24), line("边缘", (40, 2180), 24)]
    lines.append(line("一条很长很长的竖排文字穿过整个接缝", (130, 2100), 24, vertical=True))
    image, inks = sign((160, 4200), *lines)
    if across:
        image, inks = np.rot90(image).copy(), [as_quad(ink[:, ::-1] * (1, -1) + (0, 160)) for ink in inks]
    quads = find_quads(image, ocr, 1.0)
    assert len(quads) == len(inks)
    assert all(max(shared_area(quad, ink) for quad in quads) > 0.9 * area(ink) for ink in inks)


def test_the_detector_sees_a_huge_poster_small_and_a_long_page_by_its_breadth():
    assert detection_scale(9000, 12000, 544) * 9000 <= MAX_BREADTH
    assert detection_scale(750, 10000, 544) > 0.6


def test_what_cannot_be_read_surely_is_kept_as_unread(ocr):
    image, (_, smeared) = sign((320, 200), line("全场包邮", (160, 50)), line("囊鬻鑫罐麟", (160, 140), 26))
    image[100:] = cv2.GaussianBlur(image[100:], (0, 0), 2.6)
    annotation = read_poster(image, ocr, SETTINGS)
    assert [each.text for each in annotation.trajectories] == ["全场包邮"]
    assert [iou(as_quad(quad), smeared) > 0.4 for quad in annotation.unread] == [True]


def test_too_many_lines_reject_the_poster(ocr):
    with pytest.raises(Rejected, match="too_many_lines"):
        read_poster(small_poster().image, ocr, SETTINGS, max_lines=1)


MANY_SIZES = """
import resource, sys, cv2, numpy
from glyphmill.config.ocr import OcrSettings
from glyphmill.config.reading import ReadingSettings
from glyphmill.ocr import load_ocr
from glyphmill.ocr.orientation import read_any_way
from glyphmill.posters.reading import read_poster
from glyphmill.posters.reading.quad_fitting import fit_phrases
from glyphmill.synthetic.posters import small_poster
cv2.setNumThreads(1)
ocr, image = load_ocr(OcrSettings(), sys.argv[1]), small_poster().image
for number, size in enumerate(numpy.random.default_rng(0).integers(64, 300, (120, 2)).tolist(), 1):
    read_poster(cv2.resize(image, size), ocr, ReadingSettings())
    if number % 40 == 0:
        print(int(open("/proc/self/statm").read().split()[1]) * resource.getpagesize())
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads its memory from /proc")
def test_memory_levels_off_over_posters_of_many_sizes(models):
    output = subprocess.check_output([sys.executable, "-c", MANY_SIZES, models])
    early, _, late = map(int, output.split())
    assert late - early < 20e6


def test_a_bullet_that_was_detected_but_not_read_is_outside_the_quad(ocr):
    image, (ink,) = sign((480, 160), line("温和不刺激", (260, 80), 40))
    left, top = ink[0]
    cv2.circle(image, (round(left) - 36, 80), 7, image[round(top) :, round(left) :].min((0, 1)).tolist(), -1)
    loose = as_quad(ink + np.array([[-52, -8], [8, -8], [8, 8], [-52, 8]]))
    read = read_any_way(ocr, image, loose)
    characters = tuple(each for each in read.reading.characters if each.text.isalnum())
    (phrase,) = fit_phrases(image, replace(read, reading=replace(read.reading, characters=characters)))
    assert iou(phrase.quad, ink) > 0.75
