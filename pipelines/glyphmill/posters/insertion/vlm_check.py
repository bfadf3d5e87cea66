"""A VLM's second opinion on a pair that has passed the measured checks."""

from glyphmill.media.images import decode_image
from glyphmill.posters.insertion.prompts import insertion_prompts
from glyphmill.records.base import Drop
from glyphmill.records.insertion import InsertionLabels, Span
from glyphmill.records.samples import Draft
from glyphmill.text import comparable
from glyphmill.vlm.client import VlmClient
from glyphmill.vlm.removals import SeenSpan, judge_removal

# Place, size, direction and tilt stay as measured: a model sees a resized picture and guesses at geometry.
LOOKS = {"colour", "effect", "font_style", "weight", "panel"}


def judge_insertion(draft: Draft[InsertionLabels], client: VlmClient) -> Draft[InsertionLabels] | Drop:
    """The pair with the VLM's attributes, or why it refused. A server's failure is a RetryableError."""
    labels = draft.labels
    source, target = (
        decode_image(draft.files[name], labels.width * labels.height) for name in ("source.png", "target.png")
    )
    texts = [span.text for span in labels.spans]
    verdict = judge_removal(client, target, source, texts)
    if refusal := verdict.refusal(texts):
        return refusal
    spans = [_described(span, verdict.spans) for span in labels.spans]
    changes = {"spans": spans, "prompts": insertion_prompts(spans, labels.wording), "judged_by": client.model}
    return Draft(labels.model_copy(update=changes), draft.files)


def _described(span: Span, seen: list[SeenSpan]) -> Span:
    text = comparable(span.text)
    matches = [each for each in seen if comparable(each.text) == text]
    if len(matches) > 1:
        matches = [each for each in matches if each.position == span.attributes.position]
    if len(matches) != 1:
        return span  # joined, split or repeated: there is no telling which description is this line's
    looks = matches[0].model_dump(include=LOOKS)
    if looks["panel"] == "none":
        looks["panel_colour"] = None
    return span.model_copy(update={"attributes": span.attributes.model_copy(update=looks)})
