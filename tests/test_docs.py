import doctest
import re
from importlib import import_module
from pathlib import Path

import pytest

from tools.make_settings_page import PAGE, page

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


def examples(path):
    return re.findall(r"```python\n(.*?)```", path.read_text("utf-8"), re.S)


def anchors(path):
    headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings}


def test_the_settings_page_is_current():
    assert PAGE.read_text("utf-8") == page(), "run tools/make_settings_page.py"


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere_and_the_readme_lists_the_page(path):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)", path.read_text("utf-8")):
        target = path.parent / name if name else path
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), anchor
    assert path == PAGES[0] or path.relative_to(ROOT).as_posix() in PAGES[0].read_text("utf-8")


def test_every_name_that_the_manual_imports_exists():
    code = "".join(example for path in PAGES for example in examples(path))
    names = {}
    exec("\n".join(re.findall(r"^from workbench.*", code, re.M)), names)
    assert {"separate", "nmf", "DECLIP", "Denoiser"} < set(names)


def test_the_python_examples_run():
    names = {}
    exec("".join(examples(ROOT / "docs/scripting.md")), names)
    assert sum(names["stems"].values()) == pytest.approx(names["samples"], abs=1e-5)
    assert names["model"].shape == names["v"].shape


@pytest.mark.parametrize(
    "path",
    [path for path in sorted(ROOT.glob("workbench/**/*.py")) if ">>>" in path.read_text("utf-8")],
    ids=lambda path: path.name,
)
def test_the_examples_in_docstrings_run(path):
    name = ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
    failed, attempted = doctest.testmod(import_module(name))
    assert attempted > failed == 0
