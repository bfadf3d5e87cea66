"""Characters and fonts that training never sees, so that a test can show how a model does on new ones."""

import hashlib
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from glyphmill.config.replacement import ReplacementSettings
from glyphmill.config.settings import Settings
from glyphmill.errors import UsageError
from glyphmill.glyphs.fonts import FontSet
from glyphmill.lettering.new_texts import NewTexts
from glyphmill.lettering.target_characters import find_targets
from glyphmill.records.manifest import HeldOut
from glyphmill.records.samples import Split


def choose_held_out(settings: Settings, fonts: FontSet) -> HeldOut:
    """Fonts go by family, as one weight of a design gives away the others."""
    targets = find_targets(settings.replacement).characters
    drawn = (each for each in targets if any(face.draws(each) for face in fonts.faces))
    characters = _choose("characters", drawn, settings.holdout.characters, settings.seed)
    families = _choose("fonts", (face.family for face in fonts.faces), settings.holdout.fonts, settings.seed)
    return HeldOut(
        characters="".join(characters),
        fonts=sorted(face.id for face in fonts.faces if face.family in families),
    )


class HoldoutChoice(NamedTuple):
    """What a poster's pairs are made with: the held-out ones (True), the rest (False) or all (None)."""

    characters: bool | None
    fonts: bool | None

    @classmethod
    def of(cls, held_out: HeldOut, split: Split | None, content: str) -> "HoldoutChoice":
        """Half of the posters outside training get held-out ones alone, or a small split would have none."""

        def choose(held: object, digit: str) -> bool | None:
            if not held:
                return None
            return False if split == "train" else int(digit, 16) % 2 == 0 or None

        return cls(choose(held_out.characters, content[-1]), choose(held_out.fonts, content[-2]))

    def narrow(
        self, held_out: HeldOut, settings: ReplacementSettings, fonts: FontSet
    ) -> tuple[ReplacementSettings, FontSet]:
        if self.characters is not None:
            held = set(held_out.characters)
            kept = (each for each in find_targets(settings).characters if (each in held) == self.characters)
            settings = settings.model_copy(update={"characters": "".join(kept)})
        if self.fonts is not None:
            fonts = FontSet(tuple(face for face in fonts.faces if (face.id in held_out.fonts) == self.fonts))
        return settings, fonts

    def new_texts(
        self, held_out: HeldOut, narrowed: ReplacementSettings, rng: np.random.Generator
    ) -> NewTexts:
        return NewTexts(find_targets(narrowed), rng, held_out.characters if self.characters is False else "")


def _choose(what: str, names: Iterable[str], share: float, seed: int) -> list[str]:
    if not share:
        return []
    ranked = sorted(set(names), key=lambda name: hashlib.sha256(f"{seed}/{what}/{name}".encode()).digest())
    if len(ranked) < 2:
        raise UsageError(
            f"holdout.{what} needs two or more to choose from, and there is only {', '.join(ranked)}. "
            "Add more, or set it to 0."
        )
    return sorted(ranked[: min(max(round(share * len(ranked)), 1), len(ranked) - 1)])
