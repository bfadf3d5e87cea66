"""Each task's cases, from the samples of one split."""

from collections import defaultdict
from collections.abc import Callable
from itertools import count

from glyphmill.config.benchmark import BenchmarkSettings
from glyphmill.dataset.reader import Dataset
from glyphmill.dataset.verdicts.pending import pending_sources
from glyphmill.evaluate.cases.posters import poster_case, poster_kind
from glyphmill.evaluate.cases.selection import Candidate, CaseKind, choose, in_turns, interleaved, quotas
from glyphmill.evaluate.cases.targets import TargetWriter
from glyphmill.evaluate.cases.videos import addition_case, group_edits, margin_for, video_cases
from glyphmill.evaluate.store import BenchmarkWriter
from glyphmill.evaluate.texts import language_of
from glyphmill.evaluate.workers import Pool
from glyphmill.records.benchmark import BenchmarkTask, Case, Edit
from glyphmill.records.insertion import InsertionSample
from glyphmill.records.replacement import WORD_STYLES, ReplacementSample
from glyphmill.records.samples import SubsetName
from glyphmill.records.video import VideoSample
from glyphmill.records.video_pairs import VideoPairSample
from glyphmill.text import length_of

SUBSET_OF: dict[BenchmarkTask, SubsetName] = {
    "video_replacement": "video",
    "video_addition": "video",
    "video_removal": "video",
    "insertion_simple": "insertion",
    "insertion_descriptive": "insertion",
    "replacement": "replacement",
}
VTEDIT_CHINESE = 358 / 440  # the share for additions, which have no old text to decide their language


class CaseMaker:
    def __init__(
        self,
        data: Dataset,
        settings: BenchmarkSettings,
        targets: TargetWriter | None,
        pool: Pool,
        writer: BenchmarkWriter,
    ) -> None:
        self._data, self._settings, self._targets = data, settings, targets
        self._pool, self._writer = pool, writer
        self._candidates: dict[SubsetName, list[Candidate]] = {}
        self._unwritten: list[str] = []
        self._awaiting = pending_sources(data)  # a frozen case must not have a flaw that is known
        self.is_short = False
        self.notices: list[str] = []
        if self._awaiting:
            self.notices.append(
                f"{len(self._awaiting):,} source(s) are left out, as no build has applied their verdicts yet."
            )

    def make(self, task: BenchmarkTask, size: int) -> list[Case]:
        subset, settings = SUBSET_OF[task], self._settings
        if subset not in self._candidates:
            found = _list_candidates(self._data, subset, settings)
            self._candidates[subset] = [each for each in found if each.source not in self._awaiting]
        ordered = in_turns(self._candidates[subset], settings.seed, task)
        makers: dict[
            BenchmarkTask, Callable[[BenchmarkTask, list[Candidate], int], tuple[list[Case], str]]
        ] = {
            "video_replacement": self._replacements,
            "video_addition": self._additions,
            "video_removal": self._removals,
        }
        self._unwritten = []
        cases, supply = makers.get(task, self._posters)(task, ordered, size)
        made = sum(len(case.texts) for case in cases) if subset == "video" else len(cases)
        if made < size:
            self.is_short = True
            balance = "" if settings.chinese is settings.vertical is None else " in that balance"
            unwritten = f" No fitting target was written for {len(self._unwritten):,}." * bool(
                self._unwritten
            )
            self.notices.append(
                f"{task}: {made:,} of the {size:,} asked for{balance}. "
                f"The {settings.split} split has {supply}.{unwritten}"
            )
        return sorted(cases, key=lambda case: case.id)

    def _posters(self, task: BenchmarkTask, ordered: list[Candidate], size: int) -> tuple[list[Case], str]:
        def make(candidate: Candidate) -> Case:
            case, files = poster_case(self._data[candidate.key], task)
            self._writer.add(files)
            return case

        # A replaced character is always Chinese.
        chosen = choose(
            ordered, size, None if task == "replacement" else self._settings.chinese, self._settings.vertical
        )
        return list(self._pool.map(task, make, chosen)), _supply(ordered, "samples")

    def _replacements(
        self, task: BenchmarkTask, ordered: list[Candidate], size: int
    ) -> tuple[list[Case], str]:
        # A line that lasts through several windows is used in one of them.
        firsts = {(each.source, each.track_id): each for each in reversed(ordered)}
        ordered = in_turns(firsts.values(), self._settings.seed, task)
        turns: dict[str, dict[int, int]] = defaultdict(dict)  # by sample and trajectory
        dealt = defaultdict[tuple[bool, int], count](count)
        for each in choose(ordered, size, self._settings.chinese, self._settings.vertical):
            turns[each.key][each.track_id] = next(dealt[each.kind.chinese, length_of(each.text)])

        def make(key: str) -> list[Case]:
            sample = self._data[key]
            assert isinstance(sample.labels, VideoSample) and self._targets
            edits = []
            for line in (each for each in sample.labels.trajectories if each.track_id in turns[key]):
                text = (
                    ""
                    if task == "video_removal"
                    else self._targets.replacement(line.text, turns[key][line.track_id])
                )
                if text is not None:
                    place = line.model_dump(include={"vertical", "frames", "quads"})
                    edits.append(Edit(text=text, old=line.text, **place))
                else:
                    self._unwritten.append(key)
            margin = margin_for(sample.labels.width, sample.labels.height)
            groups = group_edits(edits, margin, self._settings.edits_per_case)
            return self._keep(*self._pool.compute(key, video_cases, sample, groups)) if groups else []

        cases = [case for made in self._pool.map(task, make, list(turns)) for case in made]
        return cases, _supply(ordered, "trajectories of Chinese or English scene text")

    def _removals(self, task: BenchmarkTask, ordered: list[Candidate], size: int) -> tuple[list[Case], str]:
        """Up to half are `add` pairs reversed, whose true target is known. The rest are real lines."""
        settings = self._settings
        columns = self._data.index.select(["key", "source", "subset", "split", "style", "new"]).to_pylist()
        added = [
            Candidate(row["key"], row["source"], CaseKind(language_of(row["new"]) == "Chinese", False))
            for row in columns
            if (row["subset"], row["split"], row["style"]) == ("video_pairs", settings.split, "add")
            and row["source"] not in self._awaiting
        ]
        chosen = choose(in_turns(added, settings.seed, task), size // 2, settings.chinese, settings.vertical)

        def make(candidate: Candidate) -> list[Case]:
            sample = self._data[candidate.key].as_removal()
            assert isinstance(sample.labels, VideoPairSample)
            edit = Edit(text="", **sample.labels.model_dump(include={"old", "vertical", "frames", "quads"}))
            return self._keep(*self._pool.compute(sample.key, video_cases, sample, [[edit]]))

        cases = [case for made in self._pool.map(task, make, chosen) for case in made]
        real, supply = self._replacements(task, ordered, size - len(cases))
        return cases + real, f"{supply}, and {len(added):,} pairs that add text"

    def _additions(self, task: BenchmarkTask, ordered: list[Candidate], size: int) -> tuple[list[Case], str]:
        settings = self._settings
        index = self._data.index.select(["key", "source", "subset", "split"]).to_pylist()
        clips = [
            Candidate(row["key"], row["source"], CaseKind(False, False))
            for row in index
            if (row["subset"], row["split"]) == ("video", settings.split)
            and row["source"] not in self._awaiting
        ]
        keys = [each.key for each in in_turns(clips, settings.seed, task)]
        turns = {key: turn for turn, key in enumerate(keys)}
        any_kind = {
            CaseKind(chinese, vertical): size for chinese in (True, False) for vertical in (True, False)
        }
        chinese = VTEDIT_CHINESE if settings.chinese is None else settings.chinese
        wanted = interleaved(quotas(any_kind, min(size, len(keys)), chinese, settings.vertical or 0))

        def make(attempt: tuple[str, CaseKind]) -> list[Case]:
            key, kind = attempt
            assert self._targets
            language = "Chinese" if kind.chinese else "English"
            if not (texts := self._targets.additions(language, turns[key])):
                self._unwritten.append(key)
            may_turn = kind.chinese and settings.vertical is None
            offers = [
                (text, way) for text in texts for way in ((False, True) if may_turn else (kind.vertical,))
            ]
            return self._keep(*self._pool.compute(key, addition_case, self._data[key], offers))

        cases: list[Case] = []
        # Each round offers what is still wanted to the next clips, so the result is the same for any workers.
        while attempts := list(zip(keys, wanted, strict=False)):
            results = list(self._pool.map(task, make, attempts))
            cases += [case for made in results for case in made]
            failed = [kind for (_, kind), made in zip(attempts, results, strict=True) if not made]
            keys, wanted = keys[len(attempts) :], failed + wanted[len(attempts) :]
        return cases, f"{len(clips):,} clips, and a blank surface was found and tracked in {len(cases):,}"

    def _keep(self, cases: list, files: dict[str, bytes]) -> list[Case]:
        self._writer.add(files)
        return cases


def _list_candidates(data: Dataset, subset: SubsetName, settings: BenchmarkSettings) -> list[Candidate]:
    found = []
    for sample in data.samples(subset, settings.split):
        labels = sample.labels
        if isinstance(labels, ReplacementSample) and labels.style in WORD_STYLES:
            continue  # the paper's task is one character
        if isinstance(labels, InsertionSample | ReplacementSample):
            found.append(Candidate(sample.key, labels.source, poster_kind(labels)))
            continue
        assert isinstance(labels, VideoSample)
        for line in labels.trajectories:
            if not line.overlay and (language := language_of(line.text)) != "other":
                kind = CaseKind(language == "Chinese", line.vertical)
                found.append(Candidate(sample.key, labels.source, kind, line.track_id, line.text))
    return found


def _supply(candidates: list[Candidate], unit: str) -> str:
    chinese, vertical = (sum(each.kind[index] for each in candidates) for index in range(2))
    return f"{len(candidates):,} {unit} ({chinese:,} Chinese, {vertical:,} vertical)"
