"""Work spread over the shared threads."""

import signal
import threading
import time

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


@pytest.mark.skipif(not hasattr(signal, "pthread_kill"), reason="needs POSIX signals")
def test_ctrl_c_while_waiting_lets_the_other_thread_finish_first():
    both_began, finished = threading.Barrier(2, timeout=30), []

    def outlast_the_caller(_):
        both_began.wait()
        if threading.current_thread() is not threading.main_thread():
            time.sleep(0.2)
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
            time.sleep(0.2)
            finished.append(True)

    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            spread(outlast_the_caller, range(2), 2)
    finally:
        signal.signal(signal.SIGINT, usual)
    assert finished
