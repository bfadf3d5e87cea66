"""The instructions that go with a pair, for inserting its spans and for removing them."""

from collections.abc import Sequence

from glyphmill.posters.insertion.wordings import INSERT, REMOVE, Sentences
from glyphmill.quoting import quote
from glyphmill.records.insertion import Attributes, InsertionLabels, InsertionPrompts, Span
from glyphmill.records.prompts import Language, Wording

MIN_TILT = 5  # degrees; less may be the detector's error

CHINESE = {
    "top_left": "左上角", "top": "上方", "top_right": "右上角", "left": "左侧", "centre": "中央",
    "right": "右侧", "bottom_left": "左下角", "bottom": "下方", "bottom_right": "右下角",
    "black": "黑色", "white": "白色", "grey": "灰色", "red": "红色", "orange": "橙色", "yellow": "黄色",
    "gold": "金色", "green": "绿色", "cyan": "青色", "blue": "蓝色", "purple": "紫色", "pink": "粉色",
    "brown": "棕色", "multicolour": "彩色",
    "small": "小号", "medium": "中号", "large": "大号", "horizontal": "横排", "vertical": "竖排",
    "light": "细", "regular": "", "bold": "粗",
    "sans": "黑体", "serif": "衬线体", "brush": "毛笔体", "handwriting": "手写体", "decorative": "艺术体",
    "outline": "描边", "shadow": "阴影", "gradient": "渐变", "glow": "发光", "3d": "立体",
    "rounded": "圆角", "rectangle": "矩形", "circle": "圆形", "ribbon": "飘带形", "irregular": "异形",
}  # fmt: skip
ENGLISH = {
    "multicolour": "multicoloured", "medium": "medium-sized", "regular": "", "sans": "sans-serif",
    "handwriting": "handwritten", "outline": "an outline", "shadow": "a shadow", "gradient": "a gradient",
    "glow": "a glow", "3d": "a 3D effect", "rectangle": "rectangular", "circle": "round",
    "ribbon": "ribbon-shaped",
}  # fmt: skip

BETWEEN_TEXTS = {"zh": "、", "en": ", "}
BETWEEN_CLAUSES = {"zh": "；", "en": ". "}


def insertion_prompts(spans: Sequence[Span], wording: Wording) -> InsertionPrompts:
    return _prompts(spans, wording.language, INSERT[wording.language][wording.number])


def removal_prompts(labels: InsertionLabels) -> InsertionPrompts:
    """For the pair reversed, from target to source, in the language and manner of its own prompts."""
    wording = labels.wording
    return _prompts(labels.spans, wording.language, REMOVE[wording.language][wording.number])


def listed(texts: Sequence[str], language: Language) -> str:
    return BETWEEN_TEXTS[language].join(quote(text, language) for text in texts)


def _prompts(spans: Sequence[Span], language: Language, sentences: Sentences) -> InsertionPrompts:
    describe = _in_chinese if language == "zh" else _in_english
    clauses = [
        sentences.clause.format(**describe(span.attributes, quote(span.text, language))) for span in spans
    ]
    return InsertionPrompts(
        simple=sentences.simple.format(listed([span.text for span in spans], language)),
        descriptive=sentences.descriptive.format(BETWEEN_CLAUSES[language].join(clauses)),
    )


def _panel(looks: Attributes) -> list[str]:
    """The known words for the backing panel; none if there is none."""
    return [] if looks.panel == "none" else [word for word in (looks.panel_colour, looks.panel) if word]


def _in_chinese(looks: Attributes, text: str) -> dict[str, str]:
    def words(*names: str | None) -> str:
        return "".join(CHINESE[name] for name in names if name)

    font = "圆体" if looks.font_style == "rounded" else words(looks.font_style)
    if weight := words(looks.weight):
        font = weight + (font or "体")
    look = f"{words(looks.direction, looks.size, looks.colour)}{font}文字{text}"
    if looks.effect not in (None, "none"):
        look += f"，带{words(looks.effect)}效果"
    if abs(looks.tilt) >= MIN_TILT:
        look += f"，{'顺' if looks.tilt > 0 else '逆'}时针倾斜约{abs(looks.tilt)}度"
    panel = f"的{words(*_panel(looks))}底板上" if _panel(looks) else ""
    return {"place": f"海报{words(looks.position)}{panel}", "look": look}


def _in_english(looks: Attributes, text: str) -> dict[str, str]:
    def words(*names: str | None) -> str:
        return " ".join(filter(None, (ENGLISH.get(name, name) for name in names if name)))

    look = f"{words(looks.size, looks.colour, looks.weight, looks.font_style, looks.direction)} text {text}"
    if looks.effect not in (None, "none"):
        look += f" with {words(looks.effect)}"
    if abs(looks.tilt) >= MIN_TILT:
        look += (
            f", turned about {abs(looks.tilt)} degrees {'clockwise' if looks.tilt > 0 else 'anticlockwise'}"
        )
    panel = f", on the {words(*_panel(looks))} panel" if _panel(looks) else ""
    return {"place": f"At the {looks.position.replace('_', ' ')}{panel}", "look": look}
