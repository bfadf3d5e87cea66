"""A row of shop fronts, as one plane.

A shop is about 0.8 units wide. Its name board is centred on y = 0, and the middle shop on x = 0.
"""

from itertools import cycle

import numpy as np

from glyphmill.synthetic.canvas import (
    BLACK,
    WHITE,
    Canvas,
    Colour,
    Gradient,
    ellipse,
    lit,
    mix,
    pick,
    rectangle,
    shuffled,
)
from glyphmill.synthetic.text_lines import TextSpec

SHOP_WIDTH = 0.8
GROUND = 0.52
STOREY = 0.36
SHOPS = [  # name, English name, hanging sign, notice in the window
    ("春风茶馆", "TEA HOUSE", "明前龙井", "新茶上市"),
    ("山城面馆", "Noodle Bar", "手擀面条", "营业中"),
    ("青禾书店", "BOOKSHOP", "二手图书", "新书到店"),
    ("麦香烘焙", "Bakery", "现烤面包", "OPEN"),
    ("康宁药房", "HEALTH CARE", "中医门诊", "夜间售药"),
    ("海风咖啡", "Coffee Roasters", "自家烘豆", "Take Away"),
    ("顺达车行", "BIKE REPAIR", "修车配锁", "免费打气"),
    ("四季鲜花", "Flowers", "婚礼花艺", "全城配送"),
    ("光明照相", "PHOTO STUDIO", "证件快照", "立等可取"),
    ("江南布艺", "Fabrics", "量身定做", "SALE 30%"),
    ("好邻超市", "MARKET", "烟酒副食", "欢迎光临"),
    ("云间旅社", "Guest House", "住宿登记", "今日有房"),
]
BOARDS: list[tuple[Colour, Colour]] = [  # board, ink
    ((158, 28, 30), (255, 226, 140)),
    ((22, 74, 60), (246, 240, 220)),
    ((24, 48, 104), WHITE),
    ((240, 232, 212), (120, 32, 24)),
    ((38, 32, 30), (240, 200, 110)),
    ((244, 196, 48), (44, 30, 22)),
    ((16, 112, 132), WHITE),
]
WALLS: list[Colour] = [
    (168, 98, 76), (214, 200, 174), (150, 156, 160), (196, 160, 118), (122, 86, 74), (176, 190, 182),
]  # fmt: skip
FRAME: Colour = (46, 42, 42)
GLASS = Gradient(((150, 178, 200), (70, 92, 114), (38, 48, 62)))


def paint_street(canvas: Canvas, rng: np.random.Generator, look_alikes: bool) -> list[TextSpec]:
    """Paint all but the text, and give the lines to write. `look_alikes` adds a row of near-equal plates."""
    left, top = canvas.origin
    right, bottom = canvas.origin + np.array(canvas.image.shape[1::-1]) / canvas.unit
    shops, walls, boards = (
        cycle(shuffled(rng, SHOPS)),
        cycle(shuffled(rng, WALLS)),
        cycle(shuffled(rng, BOARDS)),
    )
    lines = []
    for x in np.arange(round(left / SHOP_WIDTH), round(right / SHOP_WIDTH) + 1) * SHOP_WIDTH:
        name, english, hanging, notice = next(shops)
        _building(canvas, rng, x, top, next(walls))
        colours = next(boards)
        lines += _shop_window(canvas, rng, x, notice, colours[0])
        lines += _name_board(canvas, rng, x, name, english, colours)
        if look_alikes and x == 0:
            lines += _numbered_plates(canvas, rng)
        if x == 0 or rng.random() < 0.6:
            lines += _hanging_sign(canvas, rng, x + 0.335, hanging, next(boards))
    _pavement(canvas, left, right, bottom)
    return lines


def _building(canvas: Canvas, rng: np.random.Generator, x: float, top: float, wall: Colour) -> None:
    left = x - SHOP_WIDTH / 2
    canvas.fill(rectangle(left, top, SHOP_WIDTH, GROUND - top), lit(wall, sideways=True))
    for y in np.arange(GROUND, top, -rng.uniform(0.022, 0.05)):
        canvas.fill(rectangle(left, y, SHOP_WIDTH, 0.001), BLACK, rng.uniform(0.05, 0.14))
    canvas.panel(rectangle(left, top, 0.012, GROUND - top), lit(mix(wall, BLACK, 0.3), sideways=True))
    trim, width = mix(wall, WHITE, 0.6), rng.uniform(0.15, 0.2)
    for y in np.arange(-0.44, top - STOREY, -STOREY):
        canvas.panel(rectangle(left, y + 0.275, SHOP_WIDTH, 0.016), lit(trim))
        for start in (x - 0.2 - width / 2, x + 0.11 - width / 2):
            canvas.fill(rectangle(start - 0.01, y - 0.01, width + 0.02, 0.24), trim)
            canvas.fill(rectangle(start, y, width, 0.22), GLASS)
            curtain = rectangle(start, y, width * rng.uniform(0.15, 0.6), 0.22)
            canvas.fill(curtain, mix(pick(rng, WALLS), WHITE, 0.5), 0.55)
            canvas.fill(rectangle(start, y, width, 0.014), BLACK, 0.35)
            canvas.fill(rectangle(start + width / 2 - 0.003, y, 0.006, 0.22), trim)
            canvas.fill(rectangle(start, y + 0.065, width, 0.005), trim)
            canvas.panel(rectangle(start - 0.02, y + 0.222, width + 0.04, 0.014), trim)
            for leaf in np.linspace(0, width, 14) if rng.random() < 0.4 else ():
                green = mix((34, 78, 40), (112, 150, 62), rng.random())
                canvas.fill(ellipse(start + leaf, y + rng.uniform(0.195, 0.22), 0.017, 0.015, 0.3), green)


def _shop_window(
    canvas: Canvas, rng: np.random.Generator, x: float, notice: str, theme: Colour
) -> list[TextSpec]:
    canvas.fill(rectangle(x - 0.35, 0.1, 0.66, GROUND - 0.1), FRAME)
    interior = Gradient(((70, 52, 36), (206, 166, 110), (96, 72, 52)))
    canvas.fill(rectangle(x - 0.338, 0.11, 0.43, 0.34), interior)
    for shelf in (0.36, 0.44):
        for place in np.arange(x - 0.325, x + 0.06, 0.036):
            height, goods = rng.uniform(0.03, 0.06), mix(pick(rng, BOARDS)[0], (150, 120, 90), 0.45)
            canvas.fill(rectangle(place, shelf - height, 0.027, height, 0.005), lit(goods, sideways=True))
        canvas.fill(rectangle(x - 0.338, shelf, 0.43, 0.007), (64, 42, 28))
    canvas.fill(rectangle(x + 0.112, 0.11, 0.18, 0.39), GLASS)
    canvas.fill(rectangle(x + 0.125, 0.3, 0.006, 0.09, 0.003), (214, 214, 206))
    glint = np.array([[-0.1, 0.11], [0.02, 0.11], [-0.14, 0.45], [-0.26, 0.45]])
    canvas.fill(glint + np.array([x, 0]), WHITE, 0.1, 0.006)
    canvas.fill(rectangle(x - 0.35, 0.13, 0.66, 0.06), BLACK, 0.45, 0.012)
    is_striped = rng.random() < 0.6
    for number, start in enumerate(np.arange(12) * 0.057 + x - 0.362):
        cloth = (236, 230, 218) if is_striped and number % 2 else theme
        canvas.fill(rectangle(start, 0.07, 0.057, 0.095, 0.02), Gradient((mix(cloth, BLACK, 0.5), cloth)))
    centre, tilt = (x - 0.13, 0.25), rng.uniform(-2, 2)
    canvas.panel(rectangle(x - 0.245, 0.213, 0.23, 0.074, 0.006), (246, 242, 230), 0.003)
    return [TextSpec(notice, centre, 0.046, (150, 30, 28), bold=True, degrees=tilt, max_length=0.2)]


def _name_board(
    canvas: Canvas,
    rng: np.random.Generator,
    x: float,
    name: str,
    english: str,
    colours: tuple[Colour, Colour],
) -> list[TextSpec]:
    board, ink = colours
    canvas.panel(rectangle(x - 0.33, -0.112, 0.59, 0.21, 0.006), mix(board, BLACK, 0.45))
    canvas.fill(rectangle(x - 0.322, -0.104, 0.574, 0.194, 0.004), lit(board))
    serif = bool(rng.random() < 0.5)
    return [
        TextSpec(name, (x - 0.035, -0.036), rng.uniform(0.08, 0.098), ink, serif, bold=True, spacing=0.16),
        TextSpec(english, (x - 0.035, 0.054), 0.042, ink, serif, bold=serif, spacing=0.06),
    ]


def _hanging_sign(
    canvas: Canvas, rng: np.random.Generator, x: float, text: str, colours: tuple[Colour, Colour]
) -> list[TextSpec]:
    board, ink = colours
    y = rng.uniform(-0.14, -0.04)
    canvas.panel(rectangle(x - 0.05, y - 0.165, 0.1, 0.33, 0.012), FRAME, 0.01)
    canvas.fill(rectangle(x - 0.045, y - 0.16, 0.09, 0.32, 0.009), lit(board))
    return [
        TextSpec(text, (x, y), 0.062, ink, bool(rng.random() < 0.5), bold=True, vertical=True, spacing=0.12)
    ]


def _numbered_plates(canvas: Canvas, rng: np.random.Generator) -> list[TextSpec]:
    first = int(rng.integers(1, 7))
    lines = []
    for number, x in enumerate((-0.24, -0.04, 0.16)):
        canvas.panel(rectangle(x - 0.09, -0.2, 0.18, 0.068, 0.006), (26, 70, 150), 0.003)
        lines.append(TextSpec(f"{first + number}号窗口", (x, -0.166), 0.04, WHITE))
    return lines


def _pavement(canvas: Canvas, left: float, right: float, bottom: float) -> None:
    width = right - left
    canvas.fill(rectangle(left, GROUND, width, 0.16), Gradient(((98, 94, 90), (168, 162, 152))))
    for x in np.arange(left, right, 0.12):
        joint = np.array([[x, GROUND], [x + 0.002, GROUND], [1.2 * x + 0.002, GROUND + 0.16]])
        canvas.fill(joint, BLACK, 0.2)
    canvas.fill(rectangle(left, GROUND + 0.16, width, max(bottom - GROUND, 0)), lit((74, 76, 82)))
    canvas.panel(rectangle(left, GROUND + 0.15, width, 0.022), lit((190, 186, 178)))
