"""A benchmark in figures, as VTEdit gives its own."""

from collections import Counter
from collections.abc import Sequence

from glyphmill.evaluate.texts import language_of
from glyphmill.records.benchmark import TASKS, Case, VideoCase
from glyphmill.text import unspaced


def benchmark_statistics(cases: Sequence[Case]) -> dict[str, dict[str, int]]:
    """Counts by task, and for `all` of them. A text is a trajectory, a span or a replaced character."""
    groups: dict[str, Sequence[Case]] = {task: [c for c in cases if c.task == task] for task in TASKS}
    return {name: _count(group) for name, group in (groups | {"all": cases}).items() if group}


def _count(cases: Sequence[Case]) -> dict[str, int]:
    texts = [text for case in cases for text in case.texts]
    edits = [edit for case in cases if isinstance(case, VideoCase) for edit in case.edits]
    languages = Counter(map(language_of, texts))
    return {
        "cases": len(cases),
        "clips or posters": len({case.source for case in cases}),
        "origins": len({case.origin or case.source for case in cases}),
        "trajectories": len(edits),
        "vertical trajectories": sum(edit.vertical for edit in edits),
        "text boxes in frames": sum(len(edit.frames) for edit in edits),
        "texts": len(texts),
        **{f"{language} texts": languages[language] for language in ("Chinese", "English", "other")},
        "distinct characters": len(set(unspaced("".join(texts)))),
    }
