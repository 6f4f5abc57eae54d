import signal
import socket
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits, load_wine

import wirebrain as wb
from wirebrain.model.kinds import read_training_data
from wirebrain.model.kinds.base import Key
from wirebrain.model.splits import Splitter
from wirebrain.model.training import Interrupted
from wirebrain.model.tuning import search, tune, workers
from wirebrain.model.tuning.tuner import final_and_folds

TINY = {"layers": (8,), "epochs": 6, "ensemble": 2}
WINE = load_wine(as_frame=True).frame


def wirebrain(folder, *words):
    WINE.to_csv(folder / "wine.csv", index=False)
    command = [sys.executable, "-m", "wirebrain", "tune", "wine.csv", *words]
    return subprocess.Popen(
        command, cwd=folder, text=True, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    )


def splits_of(data):
    encoder = data.encoder(np.arange(len(data.batch)), data.recipe())
    return final_and_folds(Splitter.of(data, encoder, None), 0)


def test_copies_of_coin_flips_score_as_chance():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(150, 6))).add_prefix("x")
    table = pd.concat([table.assign(label=random.choice(["a", "b"], 150))] * 5)
    found = tune(table, trials=2, ensemble=1, epochs=60)
    assert found.scores[0].value < 0.72
    assert max(trial.score for trial in found.leaderboard) < 0.65


def test_class_weights_reach_the_model_and_the_ranking():
    table = pd.DataFrame({"x": np.repeat([0, 1], 500), "label": np.arange(1000) % 10 // 9})
    found = tune(table, trials=1, class_weights={1: 81}, ensemble=1, layers=(8,))
    assert set(found.model.predict(table)["prediction"]) == {1}
    assert found.leaderboard[0].score == pytest.approx(0.9, abs=0.01)  # 8,100 of 9,000 by weight


def test_the_defaults_come_first_and_the_winner_is_kept():
    found = tune(WINE, trials=6, **TINY)
    board = found.leaderboard
    assert sorted(trial.number for trial in board) == [1, 2, 3, 4, 5, 6]
    assert [trial.number for trial in board if not trial.changes] == [1]
    assert [trial.score for trial in board] == sorted((t.score for t in board), reverse=True)
    assert not any(TINY.keys() & trial.changes.keys() for trial in board)
    again = wb.train(WINE, score=False, **TINY, **board[0].changes)
    assert np.array_equal(found.model.brain.weights, again.brain.weights)
    assert found.model.summary.scores == found.scores


def test_the_scored_rows_take_no_part_in_the_search():
    data = read_training_data(WINE, target="alcohol")
    aside = splits_of(data)[0][1]
    plain = tune(data, trials=4, **TINY)
    data.batch.raw[aside] = data.batch.raw[aside[::-1]]
    spoilt = tune(data, trials=4, **TINY)
    assert spoilt.leaderboard == plain.leaderboard
    assert spoilt.scores[0].rows == len(aside)
    assert spoilt.scores[0].value > plain.scores[0].value


def test_groups_stay_whole_and_time_runs_forward():
    data, values = read_training_data(WINE), np.arange(len(WINE)) // 6 * 1.0
    final, folds = splits_of(replace(data, groups=Key("vat", values)))
    for learnt, scored in [final, *folds]:
        assert not set(values[learnt]) & set(values[scored])
    final, folds = splits_of(replace(data, times=Key("day", values)))
    for learnt, scored in [final, *folds]:
        assert values[learnt].max() < values[scored].min()
    assert max(rows.max() for fold in folds for rows in fold) < final[1].min()


def test_the_noise_is_that_of_a_paired_test():
    usual, accuracy = np.repeat([1.0, 0.0], [20, 80]), lambda error: 1 - error
    errors = {0: usual, 1: np.zeros(100), 2: np.repeat([1.0, 0.0], [19, 81])}
    clear, slight, defaults = search.leaderboard(
        errors, [{}, {"a": 1}, {"a": 2}], accuracy, np.arange(100)
    )
    # 2.2414 deviations leave 1.25% in each tail: 5% shared by two trials.
    assert clear.noise == pytest.approx(2.2414 * usual.std(ddof=1) / 10, rel=1e-4)
    assert (clear.score, clear.gain, defaults.score) == pytest.approx((1, 0.2, 0.8))
    assert (clear.verdict, slight.verdict) == ("better", "within the noise")
    grouped = search.leaderboard(errors, [{}, {"a": 1}, {"a": 2}], accuracy, np.arange(100) // 20)
    assert grouped[0].verdict == "within the noise"
    best, _ = search.leaderboard(
        {0: np.full(9, 4.0), 1: np.ones(9)},
        [{}, {"a": 1}],
        lambda error: 10 * error**0.5,
        np.arange(9),
    )
    assert (best.score, best.gain) == pytest.approx((10, 10))


def test_pictures_and_several_targets():
    digits = load_digits()
    pictures = (digits.images[:90] * 15).astype(np.uint8)
    found = tune(pictures, labels=digits.target[:90], size=8, trials=2, **TINY)
    assert len(found.leaderboard) == 2
    assert len(found.model.predict(pictures)) == 90
    found = tune(WINE, ["target", "alcohol"], trials=2, **TINY)
    assert (found.measure, len(found.scores)) == ("error", 2)


def test_the_shortest_budget_still_gives_the_defaults():
    with pytest.warns(wb.WirebrainWarning, match="Only the defaults"):
        found = tune(WINE, seconds=0.001, **TINY)
    assert found.model.summary.recipe == read_training_data(WINE).recipe(**TINY)


def test_bad_requests_are_refused():
    with pytest.raises(wb.WirebrainError, match="needs 20 examples"):
        tune(pd.DataFrame({"x": [0.1, 0.5, 0.3, 0.9], "target": list("abab")}))
    with pytest.raises(wb.WirebrainError, match="trials"):
        tune(WINE, trials=0)


def test_ctrl_c_keeps_the_best_model_so_far():
    def interrupt(progress):
        if progress.epoch >= 2:
            raise KeyboardInterrupt

    with pytest.raises(Interrupted) as stopped:
        tune(WINE, progress=interrupt, **TINY)
    assert len(stopped.value.model.predict(WINE)) == len(WINE)


def test_the_command(tmp_path):
    with wirebrain(tmp_path, "--trials", "3", "--epochs", "2", "-o", "best.brain") as command:
        printed, errors = command.communicate()
    assert command.returncode == 0, errors
    assert "3 trials, cross-validated" in printed
    assert str(wb.load(tmp_path / "best.brain").summary.scores[0]) in printed


@pytest.mark.skipif(sys.platform == "win32", reason="It sends a POSIX signal.")
def test_ctrl_c_at_the_command(tmp_path):
    with wirebrain(tmp_path, "--trials", "200", "--epochs", "2") as command:
        next(line for line in command.stderr if line.startswith("Tuning"))
        command.send_signal(signal.SIGINT)
        command.communicate()
    assert command.returncode == 130
    assert [path.name for path in tmp_path.glob("*.brain")] == ["wine.interrupted.brain"]


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(wb.WirebrainError, match=r"wirebrain\[dask\]"):
        tune(WINE, scheduler="127.0.0.1:1")


def test_an_unreachable_scheduler(monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(workers, "CONNECT_SECONDS", 0.3)
    with socket.socket() as closed:  # ours, and not listening
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(wb.WirebrainError, match="Cannot reach a Dask scheduler"):
            tune(WINE, scheduler=f"127.0.0.1:{closed.getsockname()[1]}")


@pytest.fixture
def cluster():
    distributed = pytest.importorskip("distributed")
    settings = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp"}
    with distributed.LocalCluster(n_workers=0, **settings) as running:
        yield running


def test_a_scheduler_without_workers(cluster, monkeypatch):
    monkeypatch.setattr(workers, "WORKER_SECONDS", 0.2)
    with pytest.raises(wb.WirebrainError, match="dask worker"):
        tune(WINE, scheduler=cluster.scheduler_address)


def test_dask_gives_the_local_result_though_a_worker_dies(cluster, tmp_path):
    from distributed import Client

    address = cluster.scheduler_address
    command = [sys.executable, "-m", "distributed.cli.dask_worker", address, "--host", "127.0.0.1"]
    command += ["--nthreads", "1", "--no-nanny", "--no-dashboard", "--local-directory", tmp_path]
    command += ["--dashboard-address", "127.0.0.1:0"]
    pair = [subprocess.Popen([*command, "--name", name]) for name in "ab"]
    trials_at_the_loss = []

    def lose_a_worker(progress):
        if progress.epoch >= 2 and not trials_at_the_loss:
            trials_at_the_loss.append(progress.epoch)
            pair[0].kill()

    try:
        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
            remote = tune(WINE, trials=8, scheduler=address, progress=lose_a_worker, **TINY)
            assert len(client.nthreads()) == 1
    finally:
        for worker in pair:
            worker.kill()
            worker.wait()
    local = tune(WINE, trials=8, **TINY)
    assert trials_at_the_loss[0] < 8
    assert (remote.leaderboard, remote.scores) == (local.leaderboard, local.scores)
    assert np.array_equal(remote.model.brain.weights, local.model.brain.weights)
