from concurrent.futures import ThreadPoolExecutor

from threadpoolctl import threadpool_info

from workbench.core.threads import parallel_map, serial_blas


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
