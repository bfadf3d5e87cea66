import pytest

from glyphmill.errors import UsageError
from glyphmill.glyphs.characters import rare_characters
from glyphmill.glyphs.fonts import FontSet, load_fonts
from glyphmill.records.manifest import HeldOut
from glyphmill.subsets.holdout import HoldoutChoice, choose_held_out
from support.builds import quick


@pytest.fixture(scope="module")
def fonts():
    return load_fonts("starter")


def test_nothing_is_held_out_by_default(fonts):
    settings = quick()
    assert choose_held_out(settings, fonts) == HeldOut()
    assert (
        HoldoutChoice.of(HeldOut(), "train", "00")
        == HoldoutChoice.of(HeldOut(), "test", "00")
        == (None, None)
    )


def test_the_seed_chooses_the_share(fonts):
    first, again, other = (
        choose_held_out(quick(seed=seed, holdout__characters=0.1), fonts) for seed in (0, 0, 1)
    )
    assert first == again != other
    assert set(first.characters) < set(rare_characters()) and 455 <= len(first.characters) <= 461


@pytest.mark.parametrize("share", [0.01, 0.99])
def test_both_sides_keep_at_least_one(fonts, share):
    settings = quick(replacement__characters="鑫淼", holdout__characters=share, holdout__fonts=share)
    held = choose_held_out(settings, fonts)
    assert len(held.characters) == len(held.fonts) == 1

    def narrowed(split, content):
        replacement, some = HoldoutChoice.of(held, split, content).narrow(held, settings.replacement, fonts)
        return set(replacement.characters), set(some.checksums)

    everything = {"鑫", "淼"}, set(fonts.checksums)
    rest = everything[0] - {held.characters}, everything[1] - set(held.fonts)
    assert narrowed("train", "00") == narrowed("train", "11") == rest
    assert narrowed("test", "00") == ({held.characters}, set(held.fonts))
    assert narrowed("validation", "11") == everything


def test_one_font_cannot_be_shared_out(fonts):
    with pytest.raises(UsageError, match="needs two or more"):
        choose_held_out(quick(holdout__fonts=0.5), FontSet(fonts.faces[:1]))
