import io
import json

import webdataset
from hypothesis import given
from hypothesis import strategies as st

from glyphmill.dataset.samples import END_OF_SHARD, Sample
from glyphmill.records.insertion import InsertionSample


@given(st.text(), st.lists(st.binary(max_size=1500), min_size=1, max_size=4))
def test_any_text_and_any_bytes_survive_a_shard(text, contents):
    labels = InsertionSample(
        source=text, split="train", width=1, height=1, spans=[], existing_boxes=[], eraser="opencv",
        prompts={"simple": text, "descriptive": text}, judged_by="measured",
    )  # fmt: skip
    samples = [
        Sample(f"k-i{n}", "insertion", labels, {"source.png": data}) for n, data in enumerate(contents)
    ]
    assert [Sample.unpack("insertion", sample.pack()) for sample in samples] == samples

    shard = io.BytesIO(b"".join(sample.pack() for sample in samples) + END_OF_SHARD)
    members = webdataset.tariterators.tar_file_expander([{"url": "shard", "stream": shard}])
    read = list(webdataset.tariterators.group_by_keys(members))
    assert [each["source.png"] for each in read] == contents
    assert {json.loads(each["json"])["source"] for each in read} == {text}
