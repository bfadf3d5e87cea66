"""The examples in docstrings run, and the names that the manual and the notebooks show exist."""

import doctest
import json
import re
from importlib import import_module
from pathlib import Path
from pkgutil import resolve_name

import pytest

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "pipelines/glyphmill"
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("notebooks/*.ipynb"))]
WITH_EXAMPLES = sorted(
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__")
    for path in PACKAGE.rglob("*.py")
    if ">>> " in path.read_text("utf-8")
)


def text_of(page):
    text = page.read_text("utf-8")
    if page.suffix == ".ipynb":
        return "\n".join("".join(cell["source"]) for cell in json.loads(text)["cells"])
    return text


def dotted_names(text):
    for module, names in re.findall(r"from (glyphmill[\w.]*) import (\([^)]*\)|[\w, ]+)", text):
        yield from (f"{module}.{name}" for name in re.findall(r"\w+", names))
    yield from re.findall(r"(?<![\w./-])glyphmill(?:\.\w+)+", text)


def exists(name):
    try:
        resolve_name(name)
    except (ImportError, AttributeError):
        return False
    return True


@pytest.mark.parametrize("module", WITH_EXAMPLES)
def test_the_examples_in_docstrings_hold(module):
    results = doctest.testmod(import_module(module))
    assert results.attempted
    assert not results.failed


def test_every_import_that_is_shown_works():
    names = {name for page in PAGES for name in dotted_names(text_of(page))}
    assert {"glyphmill.stages.Annotate", "glyphmill.review.tour.overview", "glyphmill.build"} <= names
    assert [name for name in sorted(names) if not exists(name)] == []


def test_every_python_file_that_is_named_exists():
    paths = {path for page in PAGES for path in re.findall(r"(?<![\w/.-])\w[\w/]*/\w+\.py", text_of(page))}
    assert "tests/support/servers.py" in paths
    assert [path for path in sorted(paths) if not ((ROOT / path).exists() or (PACKAGE / path).exists())] == []
