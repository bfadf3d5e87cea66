"""The sentences of insertion and removal prompts, in each language."""

from typing import NamedTuple

from glyphmill.records.prompts import Language


class Sentences(NamedTuple):
    simple: str
    """`{}` takes the quoted texts."""
    descriptive: str
    """`{}` takes the clauses."""
    clause: str
    """`{place}` and `{look}` describe one span."""


INSERT: dict[Language, tuple[Sentences, ...]] = {
    "zh": (
        Sentences("在海报中添加文字{}。", "{}。保持其余内容不变。", "在{place}添加{look}"),
        Sentences(
            "给这张图加上文案{}。", "请为这张图配上文案：{}。其他部分不要改动。", "在{place}加上{look}"
        ),
        Sentences("请在图中写上{}。", "{}。画面的其余部分保持原样。", "请在{place}写上{look}"),
        Sentences("把{}排进这张海报。", "按以下要求排版：{}。除此之外不做任何修改。", "{place}排入{look}"),
        Sentences(
            "为这张商品图配上文字{}。", "为这张商品图配字：{}。商品和背景都不要变。", "{place}放置{look}"
        ),
        Sentences("海报上需要出现这些文字：{}。", "{}。其余内容与原图一致。", "{place}需要有{look}"),
        Sentences("帮我在这张图里插入文字{}。", "帮我{}。别的地方不用动。", "在{place}插入{look}"),
        Sentences(
            "用文案{}完成这张海报的设计。",
            "完成这张海报的设计：{}。只加文字，不改画面。",
            "于{place}写入{look}",
        ),
    ),
    "en": (
        Sentences(
            "Add the text {} to the poster.", "{}. Keep everything else unchanged.", "{place}, add {look}"
        ),
        Sentences(
            "Put {} on this image.", "{}. Leave the rest of the image as it is.", "{place}, put {look}"
        ),
        Sentences("Write {} on the poster.", "{}. Change nothing else.", "{place}, write {look}"),
        Sentences(
            "Lay out the copy {} on this poster.",
            "Lay out this copy. {}. The picture itself must not change.",
            "{place}, set {look}",
        ),
        Sentences(
            "Letter this product image with {}.",
            "Letter this product image. {}. Keep the product and the background as they are.",
            "{place}, place {look}",
        ),
        Sentences(
            "The poster should say {}.",
            "{}. All else should match the original.",
            "{place}, there should be {look}",
        ),
        Sentences(
            "Please insert the words {} into this picture.",
            "Please make these additions. {}. Don't touch anything else.",
            "{place}, insert {look}",
        ),
        Sentences(
            "Finish this design with the text {}.",
            "Finish this design. {}. Add only the text.",
            "{place}, include {look}",
        ),
    ),
}
REMOVE: dict[Language, tuple[Sentences, ...]] = {
    "zh": (
        Sentences("删除海报中的文字{}。", "{}。补全背景，保持其余内容不变。", "删除{place}的{look}"),
        Sentences("去掉这张图上的文案{}。", "{}。把背景补好，其他部分不要改动。", "去掉{place}的{look}"),
        Sentences("请擦除图中的{}。", "{}。还原文字下的背景，其余部分保持原样。", "请擦除{place}的{look}"),
        Sentences(
            "把{}从这张海报上拿掉。", "按以下要求修图：{}。除补全背景外不做任何修改。", "拿掉{place}的{look}"
        ),
        Sentences("清除这张商品图上的文字{}。", "{}。不留痕迹，商品和背景都不要变。", "清除{place}的{look}"),
        Sentences(
            "海报上不要再出现这些文字：{}。",
            "{}。背景要完整，其余内容与原图一致。",
            "不再保留{place}的{look}",
        ),
        Sentences("帮我抹去这张图里的文字{}。", "帮我{}。补上背景，别的地方不用动。", "抹去{place}的{look}"),
        Sentences(
            "移除文案{}，还原底图。", "还原这张海报的底图：{}。只去文字，不改画面。", "移除{place}的{look}"
        ),
    ),
    "en": (
        Sentences(
            "Remove the text {} from the poster.",
            "{}. Restore the background and keep everything else unchanged.",
            "{place}, remove the {look}",
        ),
        Sentences(
            "Take {} off this image.",
            "{}. Fill in what lay behind, and leave the rest as it is.",
            "{place}, take off the {look}",
        ),
        Sentences(
            "Erase {} from the poster.",
            "{}. Repair the background, and change nothing else.",
            "{place}, erase the {look}",
        ),
        Sentences(
            "Clear the copy {} from this poster.",
            "Clear this copy. {}. The picture itself must not change.",
            "{place}, clear the {look}",
        ),
        Sentences(
            "Retouch {} out of this product image.",
            "Retouch this product image. {}. Leave no trace, and keep the product as it is.",
            "{place}, paint out the {look}",
        ),
        Sentences(
            "The poster should no longer say {}.",
            "{}. The background should be whole, and all else should match the original.",
            "{place}, drop the {look}",
        ),
        Sentences(
            "Please delete the words {} from this picture.",
            "Please make these deletions. {}. Mend the background, and don't touch anything else.",
            "{place}, delete the {look}",
        ),
        Sentences(
            "Show this design without the text {}.",
            "Show this design with less text. {}. Take away only the text.",
            "{place}, leave out the {look}",
        ),
    ),
}
