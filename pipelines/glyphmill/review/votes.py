"""Keeping a user study's votes, and adding them up."""

import json
import uuid
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from fnmatch import filter as named_like
from typing import TypeVar

from glyphmill.errors import UsageError
from glyphmill.evaluate.summary import Observation, estimate
from glyphmill.records.results import Estimate
from glyphmill.records.votes import STUDY_FORMAT, StudyDesign, Vote
from glyphmill.review.opening import Url
from glyphmill.storage.folder import Folder

DESIGN = "study.json"
VOTES = "votes"
DIFFERENCES = {"benchmark_sha256": "another benchmark", "methods": "other methods", "cases": "other cases"}

Stored = TypeVar("Stored", StudyDesign, Vote)


@dataclass(frozen=True)
class Tally:
    votes: list[Vote]
    shares: dict[str, Estimate]
    """By method, the highest first. Empty until someone has voted."""
    changed: list[str]
    """The methods whose file for some case was not the same for all participants."""


class VoteStore:
    """Each vote is a new file, so participants need no lock, and no vote is ever overwritten."""

    def __init__(self, url: Url, design: StudyDesign) -> None:
        self.folder, self.design = Folder(url), design
        if not self.folder.exists(DESIGN):
            self.folder.write(DESIGN, design.model_dump_json(indent=1).encode())
        stored = self._read(StudyDesign, DESIGN)
        for field, difference in DIFFERENCES.items():
            if getattr(stored, field) != getattr(design, field):
                raise UsageError(
                    f"{self.folder} holds a study with {difference}; see its {DESIGN}. "
                    "Give the same arguments to go on with it, or another folder to begin a new one."
                )
        self.refresh()

    def refresh(self) -> None:
        names = [f"{VOTES}/{name}" for name in named_like(self.folder.list(VOTES), "vote-*.json")]
        found = self.folder.read_each(lambda name: self._read(Vote, name), names)
        votes = sorted(found, key=lambda vote: vote.time)
        self._latest = {(vote.participant, vote.case): vote for vote in votes}

    def choice_of(self, participant: str, case: str) -> str | None:
        vote = self._latest.get((participant, case))
        return vote.best if vote else None

    def cast(self, participant: str, case: str, best: str | None, shown: dict[str, str | None]) -> None:
        time = datetime.now(UTC)
        if earlier := self._latest.get((participant, case)):  # its machine's clock may have been ahead
            time = max(time, earlier.time + timedelta(microseconds=1))
        vote = Vote(participant=participant, time=time, case=case, best=best, shown=shown)
        self.folder.write(f"{VOTES}/vote-{uuid.uuid4().hex}.json", vote.model_dump_json().encode())
        self._latest[participant, case] = vote

    def tally(self, origins: Mapping[str, str]) -> Tally:
        """The intervals resample whole origins, by case, as votes on one clip are alike."""
        self.refresh()
        votes = [vote for vote in self._latest.values() if vote.best]
        shares = {
            method: estimate([Observation(vote.best == method, 1, origins[vote.case]) for vote in votes])
            for method in (self.design.methods if votes else [])
        }
        seen = defaultdict(set)
        for vote in votes:
            for method, checksum in vote.shown.items():
                seen[method, vote.case].add(checksum)
        changed = sorted({method for (method, _), checksums in seen.items() if len(checksums) > 1})
        return Tally(votes, dict(sorted(shares.items(), key=lambda item: -item[1].value)), changed)

    def _read(self, kind: type[Stored], name: str) -> Stored:
        try:
            fields = json.loads(self.folder.read(name))
            if (version := fields["format_version"]) > STUDY_FORMAT:
                raise UsageError(f"{self.folder}/{name} has format version {version}. Upgrade glyphmill.")
            return kind.model_validate(fields)
        except (ValueError, KeyError, TypeError):
            raise UsageError(f"{self.folder}/{name} is damaged. Restore it, or move it away.") from None
