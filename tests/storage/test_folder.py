from itertools import count, islice

from glyphmill.storage.folder import READS_AT_ONCE, Folder


def test_remote_reads_keep_their_order_and_run_only_a_few_ahead():
    asked = count()
    assert list(islice(Folder("memory://ahead").read_each(str, asked), 40)) == [*map(str, range(40))]
    assert next(asked) < 40 + READS_AT_ONCE
