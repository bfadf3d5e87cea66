import io
import json

import pytest
import webdataset
from hypothesis import given
from hypothesis import strategies as st

from glyphmill import GlyphmillError, open_dataset
from glyphmill.dataset.samples import END_OF_SHARD, Sample
from glyphmill.dataset.shards import location_of, read_labels
from glyphmill.records.insertion import InsertionSample
from glyphmill.train.stream import Stream
from support.handmade import write_dataset


def labels_with(text):
    return InsertionSample(
        source=text, split="train", width=1, height=1, spans=[], existing_boxes=[], eraser="opencv",
        prompts={"simple": text, "descriptive": text}, judged_by="measured",
    )  # fmt: skip


@given(st.text(), st.lists(st.binary(max_size=1500), min_size=1, max_size=4))
def test_any_text_and_any_bytes_survive_a_shard(text, contents):
    labels = labels_with(text)
    samples = [
        Sample(f"k-i{n}", "insertion", labels, {"source.png": data}) for n, data in enumerate(contents)
    ]
    assert [Sample.unpack("insertion", sample.pack()) for sample in samples] == samples

    shard = io.BytesIO(b"".join(sample.pack() for sample in samples) + END_OF_SHARD)
    members = webdataset.tariterators.tar_file_expander([{"url": "shard", "stream": shard}])
    read = list(webdataset.tariterators.group_by_keys(members))
    assert [each["source.png"] for each in read] == contents
    assert {json.loads(each["json"])["source"] for each in read} == {text}


def pair(key):
    return Sample(key, "insertion", labels_with("text"), {"a.bin": b"first", "source.png": b"pixels"})


READERS = {
    "by key": lambda url: open_dataset(url)["a-i000"],
    "in order": lambda url: next(open_dataset(url).samples()),
    "for training": lambda url: Stream(open_dataset(url), ["insertion"], "train", repr).sample(0),
}
DAMAGE = {
    "cut short": lambda shard: shard[:700],
    "cannot be unpacked": lambda shard: shard.replace(b'"width"', b'"wodth"'),
    "not what the index lists": lambda shard: shard.replace(b"pixels", b"pixies"),
}


@pytest.mark.parametrize("fault", DAMAGE)
@pytest.mark.parametrize("reader", READERS)
def test_every_way_of_reading_names_the_same_damage(tmp_path, reader, fault):
    write_dataset(tmp_path, [pair("a-i000")])
    assert READERS[reader](tmp_path) == pair("a-i000")
    shard = tmp_path / "insertion/train-000000.tar"
    shard.write_bytes(DAMAGE[fault](shard.read_bytes()))
    with pytest.raises(GlyphmillError, match=f"Sample a-i000 in .*{shard.name} is damaged: .*{fault}"):
        READERS[reader](tmp_path)


def test_labels_are_read_alone_wherever_they_lie_in_their_sample(tmp_path):
    dataset = open_dataset(write_dataset(tmp_path, [pair("a-i000"), pair("a-i001")]))
    location = location_of(dataset.index.to_pylist()[1])
    assert read_labels(dataset.folder, location) == pair("a-i001").labels
    with pytest.raises(GlyphmillError, match="not what the index lists"):
        read_labels(dataset.folder, location._replace(key="a-i000"))


@pytest.mark.parametrize(
    ("prompt", "language"), [('Add the text "新".', "en"), ('在海报中添加文字"A"。', "zh")]
)
def test_labels_of_the_first_format_gain_quads_and_their_wording(prompt, language):
    stored = labels_with(prompt).model_dump(exclude={"existing_quads", "wording"})
    labels = InsertionSample.model_validate_json(json.dumps(stored | {"existing_boxes": [[1, 2, 5, 7]]}))
    assert labels.existing_quads == [[1, 2, 5, 2, 5, 7, 1, 7]]
    assert (labels.wording.language, labels.wording.number) == (language, 0)
