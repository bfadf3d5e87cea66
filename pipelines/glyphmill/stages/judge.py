"""The VLM's part: verdicts on removals and captions for clips. It mostly waits, so it runs in threads."""

from dataclasses import replace
from functools import partial

from glyphmill.posters.insertion import judge_insertion
from glyphmill.records.base import Drop
from glyphmill.records.insertion import InsertionLabels
from glyphmill.records.samples import Draft
from glyphmill.records.sources import Bundle, Job
from glyphmill.records.video import VideoLabels
from glyphmill.stages.drafts import Drafts
from glyphmill.stages.failures import attempt
from glyphmill.stages.run import Run
from glyphmill.stages.thumbnails import keep_pair_thumbnail
from glyphmill.vlm.captions import caption_clip, gives_away

STAGE = "judge"


def judge(run: Run, job: Job) -> Job:
    if not any(_needs_judging(run, job, bundle) for bundle in job.bundles):
        return job
    return attempt(STAGE, job, lambda: replace(job, bundles=tuple(_judged(run, job, b) for b in job.bundles)))


def _needs_judging(run: Run, job: Job, bundle: Bundle) -> bool:
    if not bundle.samples or bundle.subset == "replacement":
        return False
    return bool(run.settings.vlm.url or (bundle.subset == "video" and job.source.given.caption))


def _judged(run: Run, job: Job, bundle: Bundle) -> Bundle:
    if not _needs_judging(run, job, bundle):
        return bundle
    name = run.result_name(STAGE, bundle.record, job.source.given.caption)
    return run.work.result(name, Drafts, partial(_judge_drafts, run, job, bundle)).bundle(bundle.subset, name)


def _judge_drafts(run: Run, job: Job, bundle: Bundle) -> Drafts:
    made = run.work.read(bundle.record, Drafts)
    kept, drops = [], []
    for stored, files in made.with_files(run.folder):
        result: Draft | Drop
        if bundle.subset == "video":
            result = _captioned(run, job, Draft(VideoLabels.model_validate(stored.labels), files))
        else:
            draft = Draft(InsertionLabels.model_validate(stored.labels), files)
            result = judge_insertion(draft, run.vlm(), run.settings.language)
        if isinstance(result, Drop):
            drops.append(result)
            keep_pair_thumbnail(run, job, STAGE, result, files)
        else:
            kept.append(stored.model_copy(update={"labels": result.labels.model_dump(mode="json")}))
    return Drafts(media=made.media, drafts=kept, drops={**made.drops, STAGE: drops})


def _captioned(run: Run, job: Job, draft: Draft[VideoLabels]) -> Draft[VideoLabels]:
    caption = caption_for(run, job, draft.labels, draft.files["mp4"])
    return Draft(draft.labels.model_copy(update={"caption": caption}), draft.files)


def caption_for(run: Run, job: Job, labels: VideoLabels, mp4: bytes, may_ask: bool = True) -> str | None:
    """The manifest's caption comes first, then the clip's own, unless they give its text away."""
    texts = [trajectory.text for trajectory in labels.trajectories]
    for caption in (job.source.given.caption, labels.caption):
        if caption and not gives_away(caption, texts):
            return caption
    return caption_clip(run.vlm(), mp4, texts) if run.settings.vlm.url and may_ask else None
