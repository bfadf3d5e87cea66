"""A short and a full prompt for a video pair."""

from glyphmill.quoting import quote
from glyphmill.records.prompts import Wording

# For each wording: to replace, to remove, to add, and what the full prompt says of all else.
SENTENCES = {
    "zh": (
        (
            "将视频中的{old}修改为{new}。",
            "去掉视频中的{old}。",
            "在视频中添加文字{new}。",
            "其余内容保持不变。",
        ),
        (
            "把画面里的{old}换成{new}。",
            "把画面里的{old}擦掉。",
            "在画面的空白处写上{new}。",
            "光影和运动都与原片一致。",
        ),
        (
            "用{new}替换片中的{old}。",
            "删除片中的文字{old}。",
            "给片中的空白表面加上{new}。",
            "别的地方不要改动。",
        ),
        (
            "请把{old}改写成{new}。",
            "请清除{old}这行字。",
            "请加入一行字{new}。",
            "每一帧都要自然，不要闪烁。",
        ),
        (
            "这段视频里的{old}应为{new}。",
            "这段视频里不应出现{old}。",
            "这段视频里应出现{new}。",
            "只改这一处。",
        ),
        (
            "帮我把{old}改成{new}。",
            "帮我抹去{old}。",
            "帮我在空着的地方写{new}。",
            "要跟着镜头走，看不出修改的痕迹。",
        ),
        (
            "修改文字：{old}改为{new}。",
            "移除文字：{old}。",
            "新增文字：{new}。",
            "背景和其他文字与原视频相同。",
        ),
        (
            "在{old}的位置写上{new}。",
            "让{old}所在的位置变成空白。",
            "找一处空白，写上{new}。",
            "此外不做任何修改。",
        ),
    ),
    "en": (
        (
            "Replace the text {old} with {new}.",
            "Remove the text {old}.",
            "Add the text {new} on a blank surface.",
            "Keep everything else as it is.",
        ),
        (
            "Change {old} to {new} in this clip.",
            "Erase {old} from this clip.",
            "Write {new} on an empty surface in this clip.",
            "Match the light and the motion.",
        ),
        (
            "Swap {old} for {new}.",
            "Take {old} out of the video.",
            "Put {new} into the video.",
            "Change nothing else.",
        ),
        (
            "Please rewrite {old} as {new}.",
            "Please delete the line {old}.",
            "Please add a line that reads {new}.",
            "It must not flicker or slide.",
        ),
        (
            "{old} should read {new}.",
            "{old} should not appear.",
            "{new} should appear somewhere blank.",
            "Make only that edit.",
        ),
        (
            "Turn {old} into {new}.",
            "Wipe {old} away.",
            "Letter {new} onto a bare spot.",
            "It should look as if it had been filmed that way.",
        ),
        (
            "Edit the footage: {old} becomes {new}.",
            "Edit the footage: {old} goes.",
            "Edit the footage: {new} is added.",
            "The background and other text stay the same.",
        ),
        (
            "Put {new} in place of {old}.",
            "Leave the place of {old} blank.",
            "Find a blank place and write {new} there.",
            "Follow the camera on every frame.",
        ),
    ),
}


def pair_prompts(old: str | None, new: str | None, wording: Wording) -> tuple[str, str]:
    """
    >>> pair_prompts("OPEN", None, Wording(language="en"))
    ('Remove the text "OPEN".', 'Remove the text "OPEN". Keep everything else as it is.')
    """
    language = wording.language
    replacing, removing, adding, rest = SENTENCES[language][wording.number]
    sentence = replacing if old and new else removing if old else adding
    short = sentence.format(old=quote(old or "", language), new=quote(new or "", language))
    return short, short + " " * (language == "en") + rest
