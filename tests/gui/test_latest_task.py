import threading

import pytest

from workbench.gui.app.latest_task import LatestTask
from workbench.gui.app.tasks import Tasks


@pytest.mark.parametrize(("interrupt", "delivered"), [(True, [3]), (False, [1, 3])])
def test_the_newest_request_replaces_those_that_wait(qapp, qtbot, interrupt, delivered):
    errors, began, products, go_on = [], [], [], threading.Event()
    tasks = Tasks(qapp, errors.append)
    latest = LatestTask(tasks, interrupt=interrupt)

    def steps(number):
        began.append(number)
        go_on.wait(20)
        yield 0.5
        return number

    latest.start(steps(1), products.append)
    qtbot.waitUntil(lambda: began == [1])
    for number in (2, 3):
        latest.start(steps(number), products.append)
    assert len(tasks.running) == 1 and latest.superseded.is_set()
    go_on.set()
    qtbot.waitUntil(lambda: not latest.is_busy)
    assert (began, products, errors) == ([1, 3], delivered, [])

    latest.start(steps(4), products.append)
    latest.start(steps(5), products.append)
    latest.cancel()
    qtbot.waitUntil(lambda: not tasks.running)
    assert products == delivered
