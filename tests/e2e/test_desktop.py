import sys

import pytest

from tests.corpus import needs_corpus
from tests.e2e.desktop import on_desktop

NO_DESKTOP = 125
pytestmark = pytest.mark.skipif(
    sys.platform != "linux", reason="the virtual desktop needs Debian or Ubuntu"
)


def tell(*arguments):
    story = [sys.executable, "-m", "pytest", "-q", *arguments]
    ended = on_desktop(*story, capture_output=True, text=True, timeout=400)
    if ended.returncode == NO_DESKTOP:
        pytest.skip(f"the virtual desktop cannot start here: {ended.stderr}")
    assert ended.returncode == 0, ended.stdout + ended.stderr


@pytest.mark.parametrize("music", [pytest.param("francium", marks=needs_corpus), "groove"])
def test_a_first_separation_with_real_mouse_keys_and_sound(music):
    tell("tests/e2e/story.py", "-k", music)


def test_comparing_by_ear_with_real_keys_and_sound():
    tell("tests/e2e/listening_story.py")
