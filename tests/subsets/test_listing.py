"""What the list of subsets must keep to."""

import re
from typing import get_args

from glyphmill.cli.building import BUILD_FLAGS
from glyphmill.config.settings import SubsetChoice
from glyphmill.records.manifest import TABLES
from glyphmill.records.samples import SUBSET_PATTERN, Origin
from glyphmill.report.reasons import stage_titles
from glyphmill.subsets import SUBSETS, subset_names, subsets_named


def test_the_settings_and_the_help_offer_every_subset():
    assert get_args(SubsetChoice) == subset_names()
    assert ",".join(subset_names()) in BUILD_FLAGS["--subsets"][2]


def test_no_subset_takes_the_keys_folder_or_stage_of_something_else():
    assert len({subset.key_prefix for subset in SUBSETS}) == len(SUBSETS)
    for subset in SUBSETS:
        assert re.fullmatch(SUBSET_PATTERN, subset.name)
        assert re.fullmatch("[a-z]+", subset.key_prefix)
        assert subset.name not in (*TABLES, "reviews", "work")
        assert stage_titles()[subset.name] == subset.stage_title


def test_a_samples_json_is_its_labels_and_its_origin():
    for subset in SUBSETS:
        assert issubclass(subset.sample_type, subset.labels_type)
        assert issubclass(subset.sample_type, Origin)


def test_subsets_come_once_and_in_one_order():
    assert [each.name for each in subsets_named(["replacement", "video", "video"])] == [
        "video",
        "replacement",
    ]
