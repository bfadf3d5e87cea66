from glyphmill.records.sources import Job, Source
from glyphmill.stages.annotate import segments_by_work


def job(name, segments, frame_pixels=0):
    return Job(Source(name, name, 1, ""), segments=tuple(segments), frame_pixels=frame_pixels)


def test_the_segments_with_the_most_pixels_start_first():
    jobs = [
        job("poster", [(0, 1)]),
        job("long", [(0, 500), (468, 700)], 640 * 360),
        job("broken", []).stopped("rejected", "identify", "unreadable", ""),
        job("large", [(0, 100)], 1280 * 720),
    ]
    order = [(part.source.name, part.segment[0]) for part in segments_by_work(jobs)]
    assert order == [("long", 0), ("large", 0), ("long", 468), ("poster", 0), ("broken", 0)]
