"""CVAT for video 1.1: a track of polygons for each trajectory. Frames count from 0."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element, SubElement

from glyphmill.dataset.export.markup import DECLARATION, add, serialize
from glyphmill.dataset.export.text_instances import (
    AnnotatedSource,
    TextInstance,
    text_instances,
    transcription,
)
from glyphmill.records.tables import AnnotationRow

LABEL = "text"
# The input type, default and values of each attribute.
ATTRIBUTES = {
    "transcription": ("text", "", ""),
    "confidence": ("text", "", ""),
    "vertical": ("checkbox", "false", "false"),
    "overlay": ("checkbox", "false", "false"),
}


def cvat_xml(source: AnnotatedSource) -> Iterator[str]:
    yield f"{DECLARATION}<annotations>\n  <version>1.1</version>\n"
    yield serialize(_meta(source))
    for line in source.lines:
        yield serialize(_track(line, source.frame_count))
    yield "</annotations>\n"


def _meta(source: AnnotatedSource) -> Element:
    meta, last = Element("meta"), source.frame_count - 1
    task = add(
        meta, "task", id=0, name=source.name, size=source.frame_count, mode="interpolation", overlap=0,
        bugtracker="", flipped=False, start_frame=0, stop_frame=last, frame_filter="",
    )  # fmt: skip
    attributes = add(add(add(task, "labels"), "label", name=LABEL, type="polygon"), "attributes")
    for name, (kind, default, values) in ATTRIBUTES.items():
        add(
            attributes,
            "attribute",
            name=name,
            mutable=False,
            input_type=kind,
            default_value=default,
            values=values,
        )
    add(add(task, "segments"), "segment", id=0, start=0, stop=last, url="")
    add(task, "original_size", width=source.width, height=source.height)
    return meta


def _track(line: AnnotationRow, frame_count: int) -> Element:
    track = Element("track", id=str(line.track_id), label=LABEL, source="auto")
    seen = text_instances(line)
    frames = {each.frame for each in seen}
    for each in seen:
        _polygon(track, each, outside=False)
        # CVAT carries a shape on until a keyframe says that it has gone.
        if (after := each.frame + 1) not in frames and after < frame_count:
            _polygon(track, each._replace(frame=after), outside=True)
    return track


def _polygon(track: Element, seen: TextInstance, outside: bool) -> None:
    points = ";".join(f"{x:.2f},{y:.2f}" for x, y in zip(seen.quad[::2], seen.quad[1::2], strict=True))
    flags = {"outside": str(int(outside)), "occluded": str(int(not seen.is_whole)), "keyframe": "1"}
    polygon = SubElement(
        track, "polygon", {"frame": str(seen.frame), **flags, "points": points, "z_order": "0"}
    )
    line = seen.line
    values = (
        transcription(line),
        str(line.confidence),
        str(line.vertical).lower(),
        str(line.overlay).lower(),
    )
    for name, value in zip(ATTRIBUTES, values, strict=True):
        SubElement(polygon, "attribute", name=name).text = value
