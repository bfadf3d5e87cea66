"""A drawn poster, and the insertion pair that is made of it."""

from glyphmill.config.insertion import InsertionSettings
from glyphmill.geometry import flatten, grow
from glyphmill.lettering.erasers import open_eraser
from glyphmill.media.images import decode_image
from glyphmill.posters.insertion import make_insertion
from glyphmill.posters.poster import Poster
from glyphmill.records.base import Drop
from glyphmill.records.prompts import Wording
from glyphmill.records.samples import Draft
from glyphmill.records.trajectories import Annotation, Trajectory
from glyphmill.synthetic.canvas import Canvas, ellipse, rectangle
from glyphmill.synthetic.text_lines import TextSpec, write

WHITE, BLUE = (255, 255, 255), (20, 70, 190)
LINES = [
    TextSpec("全场包邮", (110, 290), 26, WHITE),
    TextSpec("春季新品", (150, 50), 48, BLUE, bold=True, outline=(250, 210, 60)),
    TextSpec("正品保证", (430, 150), 26, (20, 20, 20), vertical=True),
    TextSpec("TEA 500", (290, 200), 20, WHITE),
]


def draw(lines):
    canvas = Canvas((480, 340), 1)
    canvas.image[:] = (236, 232, 224)
    canvas.fill(rectangle(30, 266, 160, 48, 10), (200, 30, 40))
    canvas.fill(ellipse(290, 200, 70, 80), (20, 160, 60))
    clean = canvas.image.copy()
    trajectories = [
        Trajectory(
            track_id=10 + index,
            text=line.text,
            confidence=0.99,
            vertical=line.vertical,
            frames=[0],
            quads=[flatten(grow(write(canvas, line), 4, 4))],
        )
        for index, line in enumerate(lines)
    ]
    return canvas.image, clean, Annotation(trajectories=trajectories)


IMAGE, CLEAN, ANNOTATION = draw(LINES)


def make(ocr, image=IMAGE, annotation=ANNOTATION, settings=None, editor=None, **options):
    settings = settings or InsertionSettings()
    eraser = open_eraser(settings.eraser, editor)
    results = list(
        make_insertion(Poster(image, annotation, ocr), eraser, settings, Wording(language="zh"), **options)
    )
    drafts = [each for each in results if isinstance(each, Draft)]
    assert len(drafts) <= 1
    return next(iter(drafts), None), [each.reason for each in results if isinstance(each, Drop)]


def amended(annotation, index, **changes):
    lines = list(annotation.trajectories)
    lines[index] = lines[index].model_copy(update=changes)
    return annotation.model_copy(update={"trajectories": lines})


def source_of(draft):
    """Also holds that the target is the poster, and that the source differs from it only in the boxes."""
    source, target = (decode_image(draft.files[name]) for name in ("source.png", "target.png"))
    changed = (source != target).any(2)
    for span in draft.labels.spans:
        x1, y1, x2, y2 = span.box
        changed[y1:y2, x1:x2] = False
    assert not changed.any()
    return source


def texts(draft):
    return [span.text for span in draft.labels.spans]
