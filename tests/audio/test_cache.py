import threading
import time
import weakref

import numpy as np

from workbench.audio.cache import DiskRows, allocate


def soon(condition):
    deadline = time.monotonic() + 10
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.01)
    return condition()


def test_a_dropped_table_is_closed_by_another_thread():
    table, threads = DiskRows(2, np.float32), []
    file, close = table._file, table._file.close
    file.close = lambda: (threads.append(threading.current_thread()), close())
    del table
    assert soon(lambda: file.closed)
    assert threading.current_thread() not in threads


def test_a_large_array_stays_on_disk_until_its_last_view_goes():
    array = allocate((1 << 15, 1 << 10), np.float32)
    mapping, view = weakref.ref(array.base), array[-1][::2]
    assert not array[::1000].any()
    array[-1] = 3
    del array
    time.sleep(0.05)
    assert view.sum() == 3 * 512
    del view
    assert soon(lambda: mapping() is None)
