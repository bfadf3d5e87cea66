"""What the verdicts on one source come to, where reviewers agree and where they do not."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace

from glyphmill.dataset.digests import content_of, digest, pictures_of, source_id
from glyphmill.dataset.samples import Sample
from glyphmill.dataset.verdicts.line_matching import matching_track_ids
from glyphmill.records.base import Drop
from glyphmill.records.trajectories import Trajectory
from glyphmill.records.verdicts import Verdict

DISPUTED = "disputed_text"
COUNTABLE_REASON = re.compile("[a-z][a-z0-9_]{0,39}")


def changes_by_source(verdicts: Iterable[Verdict]) -> dict[str, list[Verdict]]:
    """Rejects and corrections, by the start of their source's checksum. An accept overrules neither."""
    found = defaultdict(list)
    for verdict in verdicts:
        if verdict.decision != "accept":
            found[source_id(verdict.key)].append(verdict)
    return dict(found)


def verdicts_digest(verdicts: Iterable[Verdict]) -> str:
    """How the ledger remembers which verdicts a source's samples were made with."""
    return digest([each.id for each in verdicts])


class Corrections:
    """`verdicts` are oldest first, and `lines` are the source's as OCR read them."""

    def __init__(self, verdicts: Iterable[Verdict], lines: list[Trajectory]) -> None:
        self._read = {line.track_id: line.text for line in lines}
        self._said: defaultdict[int, dict[str, str]] = defaultdict(dict)
        self.applied: set[str] = set()
        for verdict in verdicts:
            for correction in verdict.corrections:
                for track_id in matching_track_ids(correction, lines):
                    self._said[track_id][verdict.reviewer] = correction.text
                    self.applied.add(verdict.id)
        versions = {track_id: set(said.values()) for track_id, said in self._said.items()}
        self.disputed = {track_id for track_id, texts in versions.items() if len(texts) > 1}
        agreed = {track_id: texts.pop() for track_id, texts in versions.items() if len(texts) == 1}
        self.texts = {track_id: text for track_id, text in agreed.items() if text != self._read[track_id]}
        """By track id, where they differ from OCR's."""
        self.lines = [
            line.model_copy(update={"text": self.texts.get(line.track_id, line.text)}) for line in lines
        ]

    def relabel(self, sample: Sample) -> Sample:
        """`sample` with these corrections and no others."""
        labels = sample.definition.relabel(sample.labels, self.texts, self.lines)
        return replace(sample, labels=labels)

    def dispute(self, track_ids: Iterable[int]) -> Drop | None:
        """Why a sample with these lines cannot be labelled, if it cannot."""
        for track_id in sorted(self.disputed.intersection(track_ids)):
            said = "; ".join(f"{who}: {text!r}" for who, text in sorted(self._said[track_id].items()))
            return Drop(reason=DISPUTED, detail=f"OCR read {self._read[track_id]!r}; {said}")
        return None


class Rejections:
    """`known` holds the `content` or `pictures` of the source's samples, as far as the tables give them."""

    def __init__(self, verdicts: Iterable[Verdict], known: Collection[str | None]) -> None:
        self._by_pictures: defaultdict[str | None, list[Verdict]] = defaultdict(list)
        rejects = [verdict for verdict in verdicts if verdict.decision == "reject"]
        for verdict in rejects:
            self._by_pictures[verdict.pictures].append(verdict)
        self._pictures = {verdict.content: verdict.pictures for verdict in rejects}
        self._subsets = {verdict.subset for verdict in rejects}
        self._unfound = {v.subset for v in rejects if v.content not in known and v.pictures not in known}
        self.applied: set[str] = set()

    def pictures(self, sample: Sample, is_new: bool = False) -> str | None:
        """The digest by which `sample` may have been rejected. It is decoded only if that could matter."""
        if known := self._pictures.get(content_of(sample)):
            return known
        return pictures_of(sample) if sample.subset in (self._subsets if is_new else self._unfound) else None

    def refusal(self, pictures: str | None) -> Drop | None:
        if not (verdicts := self._by_pictures.get(pictures)):
            return None
        self.applied.update(verdict.id for verdict in verdicts)
        said = (f"{v.reviewer}: {v.reason}" + (f" ({v.note})" if v.note else "") for v in verdicts)
        reason = verdicts[0].reason if COUNTABLE_REASON.fullmatch(verdicts[0].reason) else "other"
        return Drop(reason=reason, detail="; ".join(said))
