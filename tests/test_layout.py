"""Rules of the package's layout that import-linter cannot check."""

import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "pipelines/glyphmill"


def test_no_two_classes_share_a_name():
    sources = (path.read_text("utf-8") for path in PACKAGE.rglob("*.py"))
    counts = Counter(name for text in sources for name in re.findall(r"^class (\w+)", text, re.MULTILINE))
    assert counts["Subset"] == 1
    assert [name for name, count in counts.items() if count > 1] == []


def test_the_folders_of_tests_are_those_of_the_package():
    folders = {path.parent.relative_to(ROOT / "tests") for path in ROOT.glob("tests/**/test_*.py")}
    assert Path("video/windows") in folders
    assert [folder for folder in folders if not (PACKAGE / folder).is_dir()] == []


def test_a_worker_does_not_load_beam():
    code = "import sys, glyphmill.stages.tasks; sys.exit('apache_beam' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
