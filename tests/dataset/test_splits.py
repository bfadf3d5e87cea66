"""Split assignment over random graphs of near-duplicates, groups and pins."""

from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from glyphmill.dataset.ledger import Relative
from glyphmill.dataset.splits import assign_splits, draw_split
from glyphmill.records.samples import SPLITS
from glyphmill.records.sources import Given, Job, Source

SHARES = (0.34, 0.33, 0.33)
contents = st.sampled_from("abcdefghijkl")
likenesses = st.sets(st.frozensets(contents, min_size=2, max_size=2), max_size=14)
givens = st.builds(
    Given, st.sampled_from([None, None, None, "x", "y"]), st.sampled_from([None] * 9 + list(SPLITS))
)
sources = st.lists(st.tuples(contents, givens), min_size=1, max_size=16).map(
    lambda rows: [job(f"{number:02d}", *row) for number, row in enumerate(rows)]
)


def job(name, content, said=None):
    return Job(Source(name, name, 1, "", said or Given()), kind="poster", content=content)


def add(jobs, alike, stored=()):
    ledger = [
        Relative(j.source.name, j.content, j.source.given.group, j.status, j.split) for j in stored if j.split
    ]
    batch = sorted({each.content for each in jobs})
    matches = [(new, row) for new in batch for row in ledger if {new, row.content} in alike]

    def resembling(content, is_wanted):
        return (other for other in batch if is_wanted(other) and {content, other} in alike)

    return assign_splits(jobs, ledger, {}, SHARES, 0, matches, resembling)


def are_related(one, other, alike):
    group = one.source.given.group
    return (
        one.content == other.content
        or {one.content, other.content} in alike
        or (group and group == other.source.given.group)
    )


@given(sources, likenesses, st.integers(0, 16))
def test_nothing_leaks_whatever_is_added_later(jobs, alike, cut):
    first = add(jobs[:cut], alike)
    done = first + add(jobs[cut:], alike, first)
    placed = [each for each in done if each.split]
    assert sorted(each.source.name for each in done) == [each.source.name for each in jobs]
    assert all(each.source.given.split in (None, each.split) for each in placed)
    assert all(a.split == b.split for a in placed for b in placed if are_related(a, b, alike))
    assert Counter(each.content for each in placed if each.status == "used") == dict.fromkeys(
        (each.content for each in placed), 1
    )


@given(sources, likenesses, st.integers(0, 16))
def test_only_a_link_between_splits_is_rejected(jobs, alike, cut):
    first = add(jobs[:cut], alike)
    done = first + add(jobs[cut:], alike, first)
    for each in (each for each in done if not each.split):
        splits = {other.split for other in done if are_related(each, other, alike)} | {
            each.source.given.split
        }
        assert each.reject.reason == "links_splits" and len(splits - {None}) > 1


@given(sources, likenesses, st.randoms())
def test_the_order_of_the_inputs_changes_nothing(jobs, alike, random):
    assert add(random.sample(jobs, len(jobs)), alike) == add(jobs, alike)


def test_a_rejected_link_ties_nothing_and_says_what_it_would_link():
    stored = add([job("old-a", "a", Given(split="train")), job("old-b", "b", Given(split="test"))], [])
    link, follower = add(
        [job("1", "c"), job("2", "d")], [{"a", "c"}, {"b", "c"}, {"c", "d"}, {"b", "d"}], stored
    )
    assert link.reject.detail == "its near-duplicate old-a is in train; its near-duplicate old-b is in test"
    assert (follower.split, follower.resembles) == ("test", ("old-b",))


def test_splits_are_drawn_in_their_shares():
    counts = Counter(draw_split(str(number), (0.8, 0.2, 0), 1) for number in range(2000))
    assert 1540 < counts["train"] < 1660 and not counts["test"]
