import pytest

from tests.browser import CHROMIUM, Browser, Tab


@pytest.fixture(scope="session")
def browser(tmp_path_factory):
    if not CHROMIUM:
        pytest.skip("needs chromium on the PATH")
    browser = Browser(tmp_path_factory.mktemp("profile"), "--mute-audio")
    yield browser
    browser.close()


@pytest.fixture(scope="session")
def shared_tab(browser):
    return Tab(browser)


@pytest.fixture
def tab(shared_tab):
    """Tests share it, as a new one costs a process. Their ids keep their stored answers apart."""
    yield shared_tab
    assert not shared_tab.events("Runtime.exceptionThrown")
