import pytest

from glyphmill.storage.secrets import public_url, redact


@pytest.mark.parametrize(
    ("url", "public"),
    [
        ("sftp://me:p@ss@host:22/a@2x.png", "sftp://host:22/a@2x.png"),
        ("https://token@host/a.png", "https://host/a.png"),
        ("s3://key:se/cr+et@bucket/a.png", "s3://bucket/a.png"),
        ("s3://bucket/icons/a@2x.png", "s3://bucket/icons/a@2x.png"),
        ("s3://bucket/12:30/a@2x.png", "s3://bucket/12:30/a@2x.png"),
        ("http://host:8080/icons/a@2x.png", "http://host:8080/icons/a@2x.png"),
        ("https://host/a.png?X-Amz-Date=1&X-Amz-Signature=abc", "https://host/a.png"),
        ("https://host/a b.png?token=o'brien x", "https://host/a b.png"),
        ("/home/me@work/a?.png", "/home/me@work/a?.png"),
    ],
)
def test_only_credentials_are_taken_from_a_url(url, public):
    assert public_url(url) == public


@pytest.mark.parametrize("parameter", ["id", "key", "sku", "seq"])
def test_files_that_differ_only_in_their_query_keep_different_names(parameter):
    first, again, second = (
        public_url(f"https://host/get?{parameter}={n}&token={t}") for n, t in ("1a", "1b", "2a")
    )
    assert first == again != second
    assert "?" not in first


def test_messages_lose_the_secrets_of_urls_and_of_the_environment(monkeypatch):
    monkeypatch.setenv("SOME_API_KEY", "sk-123456789")
    message = redact("sk-123456789 failed at 'https://u:pw@host/a?password=x y' for me@example.org")
    assert message == "*** failed at 'https://host/a y' for me@example.org"
