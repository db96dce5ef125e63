from concurrent.futures import ThreadPoolExecutor

import pytest
from threadpoolctl import threadpool_info

from workbench.core.threads import THREADS, parallel_map, parallel_stream, serial_blas


def blas_threads():
    return [each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"]


def held():
    with serial_blas():
        return set(blas_threads())


def test_any_thread_can_hold_blas_to_one_thread_and_the_setting_returns():
    assert held() == {1}
    before = blas_threads()
    with ThreadPoolExecutor(1) as other:
        assert other.submit(held).result() == {1}
        assert held() == {1}
    assert blas_threads() == before


def test_parallel_maps_nest_and_keep_their_order():
    rows = parallel_map(lambda n: parallel_map(lambda m: n * m, range(5)), range(7))
    assert rows == [[n * m for m in range(5)] for n in range(7)]


def test_a_stream_nests_keeps_its_order_and_does_each_item_once():
    seen = []

    def row(n):
        seen.append(n)
        return [product for _, _, product in parallel_stream(lambda m: n * m, range(5))]

    expected = [((n + 1) / 50, n, [n * m for m in range(5)]) for n in range(50)]
    assert list(parallel_stream(row, range(50))) == expected
    assert sorted(seen) == list(range(50))


def test_a_stream_stays_a_few_items_ahead_and_passes_errors_on():
    seen = []
    stream = parallel_stream(seen.append, range(1000))
    next(stream)
    stream.close()
    assert len(seen) <= 2 * THREADS
    with pytest.raises(ZeroDivisionError):
        list(parallel_stream(lambda n: 1 / (n - 7), range(20)))
