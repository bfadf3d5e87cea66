"""Plain pictures of text whose place is known."""

from glyphmill.synthetic.canvas import Canvas
from glyphmill.synthetic.text_lines import TextSpec, write

INK = (24, 24, 30)


def sign(size, *lines):
    """Dark `lines` on a light ground, and the quad of each one's ink."""
    canvas = Canvas(size, 1)
    canvas.image[:] = (236, 232, 220)
    return canvas.image, [write(canvas, line) for line in lines]


def line(text, centre, em=36, **style):
    return TextSpec(text, centre, em, INK, **style)
