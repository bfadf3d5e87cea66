from collections import Counter
from itertools import islice

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from glyphmill import GlyphmillError, UsageError, open_dataset
from glyphmill.errors import Rejected
from glyphmill.train.sampler import BucketSampler
from glyphmill.train.stream import Stream
from support.object_store import ObjectStore
from support.toy_training import toy_dataset


def described(draw):
    return draw.sample.key, draw.variant, draw.sample.labels.width, draw.random.random()


def only_even(draw):
    if draw.sample.labels.strokes % 2:
        raise Rejected("odd", "it is odd")
    return described(draw)


def stream(url, subsets=("replacement",), prepare=described, split="train", **options):
    return Stream(open_dataset(url), subsets, split, prepare, collate=list, **options)


def epoch(stream, number=0):
    return [stream.batch(number * len(stream) + place).data for place in range(len(stream))]


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return toy_dataset(tmp_path_factory.mktemp("data"), train=(1, 9, 2), insertion=(4,))


@given(st.lists(st.integers(1, 9), min_size=1, max_size=4), st.integers(1, 5), st.integers(0, 3))
def test_an_epoch_has_each_item_once_and_a_batch_has_one_bucket(sizes, batch_size, number):
    buckets = [100 * bucket + np.arange(size) for bucket, size in enumerate(sizes)]
    order = BucketSampler([[(items, len(items))] for items in buckets], batch_size, seed=0)
    batches = [order[number * order.epoch_length + place] for place in range(order.epoch_length)]
    assert sorted(item for batch in batches for item in batch) == np.concatenate(buckets).tolist()
    assert all(len({item // 100 for item in batch}) == 1 for batch in batches)
    assert sum(len(batch) < batch_size for batch in batches) <= len(sizes)


def test_epochs_and_seeds_differ_in_order_and_in_random_choices(data):
    epochs = [epoch(stream(data)), epoch(stream(data), 1), epoch(stream(data, seed=1))]
    assert len({tuple(batch[0][0] for batch in each) for each in epochs}) == 3
    assert len({batch[0][3] for each in epochs for batch in each}) == 36


def test_workers_and_the_starting_place_change_nothing(data):
    alone = list(islice(stream(data, batch_size=2).batches(), 16))
    assert list(islice(stream(data, batch_size=2).batches(5, stride=2, workers=2), 6)) == alone[5::2]


def test_resuming_far_into_a_run_prepares_only_what_is_asked_for(data):
    draws = []
    next(stream(data, prepare=draws.append).batches(1_000_003))
    assert len(draws) == 1


def test_subsets_variants_and_buckets(data):
    mixed = stream(data, ["replacement", "insertion"], variants=2, batch_size=3, bucket=lambda w, h: w / h)
    drawn = Counter(example[:2] for batch in epoch(mixed) for example in batch)
    assert len(drawn) == 2 * 16
    assert set(drawn.values()) == {1}
    assert all(len({example[2] for example in batch}) == 1 for batch in epoch(mixed))


def test_weights_say_how_often_a_subset_is_drawn(data):
    weighted = stream(data, {"replacement": 0.5, "insertion": 2})
    drawn = Counter(batch[0][0] for batch in epoch(weighted))
    assert sorted(drawn.values()) == [1] * 6 + [2] * 4
    assert len({batch[0][0] for number in range(8) for batch in epoch(weighted, number)}) == 16


def test_keys_choose_within_the_split_and_an_empty_choice_is_refused(data):
    chosen = stream(data, keys={"s5", "s9", "s12", "absent"})
    assert sorted(batch[0][0] for batch in epoch(chosen)) == ["s5", "s9"]
    assert [chosen.labels(row).strokes for row in range(2)] == [5, 9]
    with pytest.raises(UsageError, match="None of the 12 replacement samples"):
        stream(data, keys=[]).require_samples()
    with pytest.raises(UsageError, match="no video samples in its train split"):
        next(stream(data, ["video"]).batches())


def test_an_unusable_sample_is_replaced_from_its_bucket_and_counted(data):
    picky = stream(data, prepare=only_even, batch_size=4, bucket=lambda w, h: w)
    batches = [picky.batch(number) for number in range(len(picky))]
    assert all(len(batch.data) == 4 and len({each[2] for each in batch.data}) == 1 for batch in batches)
    assert all(int(key[1:]) % 2 == 0 for batch in batches for key in batch.keys)
    assert sum(len(batch.skipped) for batch in batches) >= 6
    with pytest.raises(UsageError, match="s1: odd"):
        stream(data, prepare=only_even, keys=["s1"]).batch(0)


def test_a_shape_with_no_usable_sample_does_not_stop_the_run(data):
    def not_narrow(draw):
        if draw.sample.labels.width == min(widths):
            raise Rejected("narrow", "it is narrow")
        return described(draw)

    widths = {batch[0][2] for batch in epoch(stream(data))}
    batches = epoch(stream(data, prepare=not_narrow, batch_size=2, bucket=lambda w, h: w))
    assert {example[2] for batch in batches for example in batch} == widths - {min(widths)}
    assert all(len({example[2] for example in batch}) == 1 for batch in batches)


def test_a_damaged_shard_is_named_without_a_workers_traceback(tmp_path):
    shard = toy_dataset(tmp_path) / "replacement/train-000000.tar"
    shard.write_bytes(shard.read_bytes()[:1000])
    with pytest.raises(GlyphmillError, match=r"^Sample s\d in .*train-000000.tar is damaged"):
        next(stream(tmp_path).batches(workers=1))


def test_the_fingerprint_follows_the_samples_only(data, tmp_path):
    moved = toy_dataset(tmp_path / "moved", train=(1, 9, 2), validation=(5,))
    grown = toy_dataset(tmp_path / "grown", train=(1, 9, 2, 1))
    assert stream(data).fingerprint == stream(moved).fingerprint != stream(grown).fingerprint


def test_workers_read_an_object_store(data, monkeypatch):
    with ObjectStore() as store:
        for name, value in store.env.items():
            monkeypatch.setenv(name, value)
        store.fs.mkdir("training")
        remote = stream(toy_dataset("s3://training/toy", train=(1, 9, 2)))
        assert remote.batch(0) == stream(data).batch(0)  # so the workers inherit a connection
        assert list(islice(remote.batches(workers=2), 4)) == list(islice(stream(data).batches(), 4))
