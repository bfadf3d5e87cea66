"""What each stage does and what each of its reject reasons means, in a phrase."""

from glyphmill.subsets import subset_named, subset_names

# A reason that means something else in one stage is also listed as `stage/reason`.
MEANINGS = {
    "not_found": "The file does not exist",
    "unreadable": "The file is empty, damaged or not media",
    "too_many_pixels": "The picture is larger than the limits allow",
    "too_long": "The clip is longer than the limits allow",
    "too_many_lines": "It has more lines of text than the limits allow",
    "duplicate": "It has the same bytes as another input",
    "links_splits": "It resembles sources in different splits, and would leak between them",
    "crashed": "It crashed a decoder or a model twice",
    "read_failed": "Its storage could not be read",
    "server_failed": "A model server failed",
    "killed": "Its worker was killed twice, most likely for want of memory",
    "out_of_memory": "Its worker ran out of memory",
    "timed_out": "One step took longer than the limits allow",
    "internal_error": "A fault in glyphmill",
    "no_text": "No text was found and read in the source",
    "unsure_reading": "The text was not read surely enough, or a second reading differed",
    "unread_ink": "It shows a character, accent or mark that was not read",
    "raised_digits": "It has raised digits, which were read as plain ones",
    "missing_space": "It shows a space that was not read",
    "unsure_text": "The frames' readings give no sure text",
    "not_text": "It has no letter, digit or Chinese character",
    "too_brief": "It is whole on only a few frames",
    "fragment": "It is only a part of a longer line",
    "annotate/duplicate": "It lies where a better trajectory does",
    "too_few_characters": "It is so short that it may be a logo",
    "too_small": "The text is too small",
    "too_short": "It shows for fewer frames than a window has",
    "not_whole": "It is covered or cut off too often to fill a window",
    "blurred": "It is blurred on some frame",
    "reads_differently": "A frame at the training size reads as other text",
    "outside_crop": "The window was cropped towards other text",
    "overlay_only": "It is a subtitle or logo, in no window of scene text",
    "between_windows": "It is not whole throughout any window that was chosen",
    "source_cap": "The clip had already given its share of windows",
    "overlay": "It is a subtitle or logo, and what moves behind it is not known",
    "repeated_text": "Another line holds the same text, so no prompt could name this one",
    "no_surface": "No blank surface could be followed through the window",
    "not_blank": "The surface has text on it",
    "no_room": "The new text would have to shrink too far to fit",
    "cannot_draw": "The font lacks a character of the new text",
    "illegible": "The new text does not read as itself",
    "old_text_remains": "On some frame the old text cannot be told from what is in front of it",
    "flicker": "The edit changes from frame to frame more than the footage does",
    "beyond_the_clip": "It has a quad on a frame that the clip lacks",
    "not_followed": "Nothing in or around the box can be followed",
    "bad_quad": "One of its quads has no area, or crosses itself",
    "video_pairs/not_whole": "The text is covered or cut off on some frame",
    "cut_off": "The line runs off the poster",
    "product_text": "The line looks printed on something photographed, not laid over the picture",
    "watermark_text": "The line looks like a seller's watermark",
    "copy_text": "The line is a designer's copy, which insertion.roles leaves out",
    "on_product": "The line lies within the product's mask",
    "no_ink": "No strokes were found in its place",
    "not_only_text": "Its ink includes an icon, a badge or artwork",
    "touches_text": "It runs into a line that stays",
    "leftover_text": "Some of the text would be left",
    "ghost": "A trace of the strokes, or their glow, remains",
    "smear": "The fill shows as a smear, a stain or a broken edge",
    "editor_changed_poster": "The editing model moved or redrew the poster",
    "changed_elsewhere": "Pixels outside the edited boxes changed",
    "no_chinese_text": "The poster has no Chinese line",
    "no_target": "The settings leave no character to put in",
    "low_contrast": "The character is too faint against its background",
    "not_separable": "The character's ink cannot be told from what lies around it",
    "touches_neighbour": "The character is joined to its neighbour",
    "paint_not_copied": "Its texture or effect cannot be painted again",
    "erased_badly": "Erasing the character left a seam, a smear or a mark",
    "old_character_remains": "The old character can still be read after erasing",
    "no_like_font": "No font is near the line's weight",
    "no_clear_glyph": "No target and font gave a clear glyph in the room",
    "neighbour_harmed": "The edit touched another character",
    "no_visible_change": "The new character looks just like the old",
    "vlm_leftover_text": "The VLM saw text left after erasing",
    "vlm_ghost": "The VLM saw a trace of the strokes",
    "vlm_smear": "The VLM saw a smear",
    "vlm_damaged_content": "The VLM saw damage to something that is not text",
    "vlm_added_content": "The VLM saw something added",
    "vlm_other_text": "The VLM read other text than OCR did",
    # Only in datasets that release 0.1.0 built.
    "no_background": "Too little background shows to fill from",
    "seam": "The fill does not meet the background",
    "leftover_ink": "Something sharp remains after erasing",
    # Reviews.
    "review/disputed_text": "Reviewers gave different corrections",
    "review/not_made_again": "The pair could not be drawn again with the corrected text",
}


def explain(stage: str, reason: str) -> str:
    """The meaning of a row of `rejects`. A reviewer's own reason explains itself."""
    if stage == "review" and f"review/{reason}" not in MEANINGS:
        return "A reviewer rejected the sample"
    return MEANINGS.get(f"{stage}/{reason}") or MEANINGS.get(reason) or reason.replace("_", " ").capitalize()


def stage_titles() -> dict[str, str]:
    """In the order of the work."""
    return {
        "identify": "Opening inputs",
        "annotate": "Finding and reading text",
        "fingerprint": "Taking fingerprints",
        "split": "Assigning splits",
        "make": "Making samples",
        **{name: subset_named(name).stage_title for name in subset_names()},
        "judge": "Asking the VLM",
        "review": "Applying verdicts",
        "write": "Writing shards and tables",
    }


def stage_order(stage: str) -> int:
    return [*stage_titles(), stage].index(stage)
