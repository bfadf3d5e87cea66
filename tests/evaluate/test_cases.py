import io
import json
from collections import Counter
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from glyphmill.config.servers import VlmSettings
from glyphmill.evaluate.cases.selection import Candidate, CaseKind, choose, in_turns, interleaved, quotas
from glyphmill.evaluate.cases.targets import TargetWriter, length_of
from glyphmill.evaluate.cases.videos import group_edits
from glyphmill.evaluate.texts import language_of
from glyphmill.geometry import box_quad, flatten, quad_size, shared_area
from glyphmill.media.clips import Clip, encode_clip
from glyphmill.records.benchmark import Edit
from glyphmill.text import similarity
from glyphmill.video.surfaces import find_surface
from glyphmill.vlm.client import VlmClient
from support.servers import ChatServer, completion

KINDS = [CaseKind(*each) for each in product((True, False), repeat=2)]
SHARES = st.sampled_from([0, 0.1, 0.25, 0.5, 0.8, 1])


@given(st.lists(st.integers(0, 4), min_size=4, max_size=4), st.integers(1, 16), SHARES, SHARES)
def test_quotas_are_the_largest_that_keep_the_balance(supply, size, chinese, vertical):
    def is_balanced(counts):
        total = sum(counts)
        wanted = (round(total * chinese), round(total * vertical))
        return total <= size and (counts[0] + counts[1], counts[0] + counts[2]) == wanted

    possible = list(filter(is_balanced, product(*(range(count + 1) for count in supply))))
    found = quotas(dict(zip(KINDS, supply, strict=True)), size, chinese, vertical)
    assert tuple(found[kind] for kind in KINDS) in possible
    assert sum(found.values()) == max(map(sum, possible))
    assert Counter(interleaved(found)) == +Counter(found)


def test_every_source_is_used_before_any_is_used_again():
    candidates = [Candidate(f"a{n}", "a", KINDS[n % 4]) for n in range(20)]
    candidates += [Candidate(name, name, KINDS[1]) for name in "bcd"]
    ordered = in_turns(candidates, 0, "task")
    assert ordered == in_turns(candidates[::-1], 0, "task") != in_turns(candidates, 1, "task")
    assert {each.source for each in choose(ordered, 4, None, None)} == set("abcd")
    half = choose(ordered, 100, 0.5, None)
    assert Counter(each.kind.chinese for each in half) == {True: 10, False: 10}


@given(
    st.sampled_from(["店", "鑫源", "Shop ", "EXIT ", "to ", "A", "3号"]),
    st.integers(1, 14),
    st.integers(0, 500),
)
def test_a_target_has_the_old_script_and_a_similar_length(ocr, word, repeats, turn):
    old = (word * repeats).strip()
    new = TargetWriter(ocr, None, 0).replacement(old, turn)
    assert language_of(new) == language_of(old)
    assert abs(length_of(new) - length_of(old)) <= 1
    assert similarity(old, new) < 0.35
    assert new.isupper() or not old.isupper()


def test_targets_do_not_repeat(ocr):
    targets = [TargetWriter(ocr, None, 0).replacement("鑫源五金", turn) for turn in range(120)]
    assert len(set(targets)) >= 117


class SignWriter(ChatServer):
    texts = ("Coffee", "全场八折", "凓冽寒风", "太长了太长了太长了", "春日花店")

    def answer(self, request):
        return completion(json.dumps({"texts": self.texts}))


def test_the_vlm_writes_targets_and_only_a_fitting_one_is_taken(ocr):
    old = '"全场八折'
    with SignWriter() as server:
        writer = TargetWriter(ocr, VlmClient(VlmSettings(url=server.url), {}), 0)
        assert writer.replacement(old, 0) == "春日花店"
        assert writer.replacement("A long English line", 0) is None  # never the word list in its place
    assert json.loads(server.requests[0]["messages"][-1]["content"][0]["text"])["old"] == old


def test_edits_whose_masks_would_meet_go_into_different_cases():
    edits = [
        Edit(text=str(y), frames=[0], quads=[flatten(box_quad((0, y, 90, y + 20)))]) for y in (0, 21, 60, 99)
    ]
    assert [[edit.text for edit in group] for group in group_edits(edits, 2, 2)] == [
        ["0", "60"],
        ["21", "99"],
    ]


PANEL = (150, 100, 250, 130)


def wall(colour=(190, 120, 60), panel=PANEL, passer_by=False):
    """A pan of 2 px a frame over a patterned wall with one blank panel."""
    scene = np.kron(np.random.default_rng(0).integers(40, 220, (30, 55, 3)), np.ones((8, 8, 1))).astype(
        np.uint8
    )
    scene[panel[1] : panel[3], panel[0] : panel[2]] = colour
    frames = [scene[:, 2 * number : 2 * number + 400].copy() for number in range(12)]
    if passer_by:
        frames[6][110:120, 150:230] = 30
    return Clip(io.BytesIO(encode_clip(frames, 25)))


def test_a_blank_panel_is_found_and_followed():
    quads = find_surface(wall(), 4)
    width, height = quad_size(quads[0])
    assert width / height == pytest.approx(4, rel=0.02)
    assert shared_area(quads[0], box_quad(PANEL)) == pytest.approx(width * height, rel=0.01)
    assert np.abs(quads - quads[0] + np.arange(12)[:, None, None] * (2, 0)).max() < 0.7


def test_a_tall_panel_takes_vertical_text_from_its_top_left():
    first = find_surface(wall(panel=(180, 70, 210, 170)), 0.25)[0]
    assert first[1, 0] > first[0, 0] and first[3, 1] - first[0, 1] > 3 * (first[1, 0] - first[0, 0])


@pytest.mark.parametrize(
    "scene",
    [
        {"passer_by": True},
        {"panel": (0, 0, 0, 0)},
        {"colour": (0, 0, 0)},
        {"colour": (130, 180, 240), "panel": (150, 20, 250, 50)},
    ],
    ids=["covered", "nothing blank", "black", "sky"],
)
def test_what_is_no_blank_surface(scene):
    assert find_surface(wall(**scene), 4) is None
