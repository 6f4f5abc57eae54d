"""Work spread over the shared threads."""

import threading

import pytest

from wirebrain.engine.threads import spread


def test_results_keep_their_order_however_deeply_calls_nest():
    def table(size):
        return spread(lambda a: spread(lambda b: a * b, range(size), 50), range(size), 50)

    assert spread(table, [20, 30], 2) == [
        [[a * b for b in range(size)] for a in range(size)] for size in (20, 30)
    ]


def test_an_error_on_another_thread_reaches_the_caller():
    both_began = threading.Barrier(2, timeout=30)

    def fail_elsewhere(_):
        both_began.wait()
        if threading.current_thread() is not threading.main_thread():
            raise KeyError("elsewhere")

    with pytest.raises(KeyError, match="elsewhere"):
        spread(fail_elsewhere, range(2), 2)
