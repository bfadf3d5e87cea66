import json
from xml.etree import ElementTree

from hypothesis import given
from hypothesis import strategies as st

from glyphmill.dataset.export import file_stem
from glyphmill.dataset.export.bovtext import bovtext_json
from glyphmill.dataset.export.cvat import cvat_xml
from glyphmill.dataset.export.icdar import icdar_xml
from glyphmill.dataset.export.text_instances import AnnotatedSource
from glyphmill.records.tables import AnnotationRow

QUAD = [10.4, 20.6, 50, 20, 50, 40, -0.2, 40]


def source(states, text="全场八折", name="a.mp4", disputed=False):
    """`states` has a letter for each frame: whole, partial or absent."""
    whole, partial = ([n for n, state in enumerate(states) if state == letter] for letter in "wp")
    line = AnnotationRow(
        source=name, disputed=disputed,
        track_id=0, text=text, confidence=0.97, vertical=False, overlay=True, frames=whole,
        quads=[QUAD] * len(whole), partial_frames=partial, partial_quads=[QUAD] * len(partial),
    )  # fmt: skip
    return AnnotatedSource(name, 64, 48, len(states), [line])


def parse(pieces):
    return ElementTree.fromstring("".join(pieces).encode())


def test_cvat_by_hand():
    root = parse(cvat_xml(source("-wp-w")))
    assert [root.findtext(path) for path in ("version", "meta/task/mode", "meta/task/size")] == [
        "1.1",
        "interpolation",
        "5",
    ]
    assert root.findtext("meta/task/original_size/width") == "64"
    shapes = root.findall("track/polygon")
    flags = [tuple(each.get(name) for name in ("frame", "outside", "occluded")) for each in shapes]
    assert flags == [("1", "0", "0"), ("2", "0", "1"), ("3", "1", "1"), ("4", "0", "0")]
    assert shapes[0].get("points") == "10.40,20.60;50.00,20.00;50.00,40.00;-0.20,40.00"
    values = {each.get("name"): each.text for each in shapes[0]}
    assert values == {
        "transcription": "全场八折",
        "confidence": "0.97",
        "vertical": "false",
        "overlay": "true",
    }
    assert [each.text for each in root.findall("meta/task/labels/label/attributes/attribute/name")] == list(
        values
    )


def test_icdar_by_hand():
    root = parse(icdar_xml(source("-wp")))
    assert (root.tag, [(frame.get("ID"), len(frame)) for frame in root]) == (
        "Frames",
        [("1", 0), ("2", 1), ("3", 1)],
    )
    whole, partial = root.findall("frame/object")
    assert [whole.get(name) for name in ("Transcription", "ID", "Language")] == ["全场八折", "1", "Chinese"]
    assert (partial.get("Transcription"), partial.get("Quality")) == ("##DONT#CARE##", "LOW")
    assert [(each.get("x"), each.get("y")) for each in whole] == [
        ("10", "21"),
        ("50", "20"),
        ("50", "40"),
        ("0", "40"),
    ]


def test_bovtext_by_hand():
    whole = {
        "points": QUAD, "ID": 1, "transcription": "SALE", "category": "caption", "language": "English",
        "ID_transcription": "SALE",
    }  # fmt: skip
    expected = {"1": [], "2": [whole], "3": [whole | {"transcription": "###"}]}
    assert json.loads("".join(bovtext_json(source("-wp", "SALE")))) == expected


def test_a_disputed_line_keeps_its_place_and_loses_its_text():
    for write, blank in ((cvat_xml, "###"), (icdar_xml, "##DONT#CARE##"), (bovtext_json, "###")):
        written = "".join(write(source("wp", disputed=True)))
        assert (blank in written, "全场八折" in written) == (True, False)


@given(st.text("wp-", min_size=1, max_size=12))
def test_every_format_shows_the_text_on_exactly_its_frames(states):
    present = [state != "-" for state in states]
    keyframes = {int(each.get("frame")): each for each in parse(cvat_xml(source(states))).iter("polygon")}
    assert set(keyframes) <= set(range(len(states)))
    shown, is_shown = [], False
    for frame in range(len(states)):  # CVAT keeps a track's state until its next keyframe
        is_shown = keyframes[frame].get("outside") == "0" if frame in keyframes else is_shown
        shown.append(is_shown)
    assert shown == present
    assert [len(frame) == 1 for frame in parse(icdar_xml(source(states)))] == present
    assert [len(each) == 1 for each in json.loads("".join(bovtext_json(source(states)))).values()] == present


@given(
    st.lists(
        st.sampled_from(["<a>", "&amp;", '"', "'", "]]>", "<!--", "\n", "\r", "\t", " ", "𬺓", "\\"]),
        min_size=1,
    )
)
def test_text_and_names_stay_text(parts):
    text = "".join(parts)
    tricky = source("w", text, name=text)
    cvat = parse(cvat_xml(tricky))
    assert cvat.findtext("meta/task/name") == cvat.findtext("track/polygon/attribute") == text
    assert parse(icdar_xml(tricky)).find("frame/object").get("Transcription") == text
    assert json.loads("".join(bovtext_json(tricky)))["1"][0]["transcription"] == text


def test_what_xml_cannot_hold_is_replaced():
    assert parse(cvat_xml(source("w", "a\x00\x1b\uffffb"))).findtext("track/polygon/attribute") == "a���b"


@given(st.sets(st.text("aA./\\:海 -", max_size=8) | st.just("海" * 300), min_size=2))
def test_file_names_are_safe_and_never_collide(names):
    stems = [file_stem(name) for name in names]
    assert len({stem.casefold() for stem in stems}) == len(names)
    assert all(
        stem[0].isalnum() and not set(stem) & set("./\\: ") and len(stem.encode()) < 240 for stem in stems
    )
