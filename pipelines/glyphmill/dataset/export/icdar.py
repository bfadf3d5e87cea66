"""The ground truth of ICDAR 2015's Text in Videos. Frames and ids count from 1, and points are integers."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element, SubElement

from glyphmill.dataset.export.markup import DECLARATION, serialize
from glyphmill.dataset.export.text_instances import AnnotatedSource, language_name

DONT_CARE = "##DONT#CARE##"


def icdar_xml(source: AnnotatedSource) -> Iterator[str]:
    yield f"{DECLARATION}<Frames>\n"
    for number, seen in enumerate(source.frames(), 1):
        frame = Element("frame", ID=str(number))
        for _, quad, is_whole, line in seen:
            is_legible = is_whole and not line.disputed
            attributes = {
                "Transcription": line.text if is_legible else DONT_CARE,
                "ID": str(line.track_id + 1),
                "Language": language_name(line.text),
                "Mirrored": "Unmirrored",
                "Quality": "HIGH" if is_legible else "LOW",
            }
            text = SubElement(frame, "object", attributes)
            for x, y in zip(quad[::2], quad[1::2], strict=True):
                SubElement(text, "Point", x=str(round(x)), y=str(round(y)))
        yield serialize(frame)
    yield "</Frames>\n"
