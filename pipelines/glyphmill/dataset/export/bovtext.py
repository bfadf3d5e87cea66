"""BOVText's ground truth, with the keys that its own evaluation reads. Frames and ids count from 1."""

import json
from collections.abc import Iterator

from glyphmill.dataset.export.text_instances import UNREADABLE, AnnotatedSource, language_name, transcription


def bovtext_json(source: AnnotatedSource) -> Iterator[str]:
    yield "{"
    for number, seen in enumerate(source.frames(), 1):
        texts = [
            {
                "points": quad,
                "ID": line.track_id + 1,
                "transcription": transcription(line) if is_whole else UNREADABLE,
                "category": "caption" if line.overlay else "scene text",
                "language": language_name(line.text),
                "ID_transcription": transcription(line),
            }
            for _, quad, is_whole, line in seen
        ]
        yield f'{"," if number > 1 else ""}\n"{number}": {json.dumps(texts, ensure_ascii=False)}'
    yield "\n}\n"
