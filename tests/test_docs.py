import re
from pathlib import Path

import pytest

from tools.make_settings_page import PAGE, page

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def test_the_settings_page_is_current():
    assert PAGE.read_text("utf-8") == page(), "run tools/make_settings_page.py"


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere_and_the_readme_lists_the_page(path):
    for target in re.findall(r"\]\((?!http)([^)#]+)", path.read_text("utf-8")):
        assert (path.parent / target).exists(), target
    assert path == PAGES[0] or f"docs/{path.name}" in PAGES[0].read_text("utf-8")


def test_the_python_example_runs():
    code = re.search(r"```python\n(.*?)```", (ROOT / "docs/scripting.md").read_text("utf-8"), re.S)
    names = {}
    exec(code[1], names)
    assert names["model"].shape == names["v"].shape
