import os
import socket
import subprocess
import sys
import textwrap
import threading
import time
from contextlib import closing
from functools import partial

import numpy as np
import pytest

from arena import ArenaError, run_tournament
from arena.execution import scheduler
from arena.execution.scheduler import Scheduler
from arena.tournament.jobs import pack
from arena.tournament.pairings import Match, MatchEpisodes
from benchmarks import crashes
from tests.tournament.players import Clumsy


def test_jobs_cover_each_episode_once_in_equal_shares():
    pieces = [
        MatchEpisodes(Match((str(n),), "000"), np.arange(5, 5 + 300 * n)) for n in range(1, 5)
    ]
    jobs = list(pack("game", pieces, batch=1024, workers=2))
    assert [sum(len(seeds) for _, seeds, _ in job.pieces) for job in jobs] == [750] * 4
    played = [(match, seed) for job in jobs for match, seeds, _ in job.pieces for seed in seeds]
    assert played == [(match, seed) for match, seeds, _ in pieces for seed in seeds]


def test_a_killed_worker_is_replaced_and_its_jobs_are_run_again(tmp_path):
    parent, died, served = os.getpid(), tmp_path / "died", tmp_path / "served"

    def job(number, context):
        if os.getpid() == parent:
            time.sleep(0 if served.exists() else 0.05)
        elif not died.exists():
            died.touch()
            os._exit(9)
        else:
            served.touch()
        return number

    done = []
    with closing(Scheduler(None, workers=2)) as running:
        running.run([partial(job, number) for number in range(3000)], done.append)
    assert served.exists()
    assert sorted(done) == list(range(3000))


def test_two_workers_agree_with_one_in_a_script_with_no_main_guard(tmp_path):
    script = """
        import os, pathlib, time
        import arena

        parent, helped = os.getpid(), pathlib.Path("helped")
        print("started")

        class Mine(arena.Policy):
            name = digest = "mine"

            def act(self, inputs, memory, wanted):
                if os.getpid() != parent:
                    helped.touch()
                elif not helped.exists():
                    time.sleep(0.02)  # leave work for the helper, however slowly it starts
                return {"logits": inputs.obs[:, 4:9]}, memory

        two = arena.run_tournament("spread", [Mine(), "random"], seeds=400, batch=8, workers=2)
        assert helped.exists()
        one = arena.run_tournament("spread", [Mine(), "random"], seeds=400, workers=1)
        assert one.summary.contests == two.summary.contests
    """
    run = run_script(tmp_path, script)
    assert (run.returncode, run.stdout, run.stderr) == (0, "started\n", "")


def test_an_entrant_that_cannot_be_pickled_plays_in_this_process(monkeypatch):
    monkeypatch.setattr(scheduler, "WORTH_WORKERS_SECONDS", 0)
    locked = Clumsy(0.5)
    locked.lock = threading.Lock()
    with pytest.warns(UserWarning, match="one core"):
        assert run_tournament("spread", [locked], seeds=4, workers=2).contest.episodes == 4


def test_a_cluster_that_loses_a_worker_agrees_with_a_local_run(nets, tmp_path):
    run_tournament("spread", nets, seeds=6000, out=tmp_path / "local", workers=1)
    arguments = ["tournament", "spread", *nets, "--seeds", 6000]
    assert crashes.lose_a_worker(arguments, tmp_path, tmp_path / "cluster")
    assert crashes.same(tmp_path / "local", tmp_path / "cluster")


def test_an_absent_scheduler_is_named(monkeypatch, tmp_path):
    monkeypatch.setattr("arena.execution.cluster.CONNECT_SECONDS", 0.2)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(ArenaError, match=f"--cluster {address}"):
            run_tournament("spread", ["random"], cluster=address, out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_cluster_names_a_failing_entrant_and_a_lost_scheduler(tmp_path):
    def broken(obs):
        raise KeyError("weights")

    with crashes.cluster(tmp_path, workers=1) as (address, (dask_scheduler, _)):
        with pytest.raises(ArenaError, match="'broken' failed with KeyError"):
            run_tournament("spread", [broken], cluster=address)

        out = tmp_path / "out"
        killer = threading.Thread(
            target=lambda: (
                crashes.wait_for(lambda: crashes.count(out, "blocks")),
                dask_scheduler.kill(),
            )
        )
        killer.start()
        with pytest.raises(ArenaError, match="same command continues"):
            run_tournament("spread", ["random"], seeds=2_000_000, cluster=address, out=out)
        killer.join()


def run_script(folder, text):
    (folder / "script.py").write_text(textwrap.dedent(text))
    return subprocess.run(
        [sys.executable, "script.py"], cwd=folder, capture_output=True, text=True, timeout=300
    )


def test_a_tournament_runs_inside_a_pool_whose_processes_may_have_no_children(tmp_path):
    script = """
        import multiprocessing
        import arena
        from arena.execution import scheduler

        def play(workers):
            scheduler.WORTH_WORKERS_SECONDS = 0
            results = arena.run_tournament("spread", ["random"], seeds=9, batch=2, workers=workers)
            return len(results.episodes)

        if __name__ == "__main__":
            with multiprocessing.Pool(1) as pool:
                print(pool.map(play, [None, 2]))
    """
    run = run_script(tmp_path, script)
    assert (run.stdout, run.stderr) == ("[9, 9]\n", "")


def test_workers_end_with_a_killed_parent_even_where_its_id_never_changes(tmp_path):
    script = """
        import os, signal
        from arena.execution.workers import one_process

        def freeze_parent_id():
            parent = os.getppid()
            os.getppid = lambda: parent  # as on Windows
            return "started"

        executor = one_process()
        print(executor.submit(freeze_parent_id).result(), flush=True)
        os.kill(os.getpid(), signal.SIGKILL)
    """
    # The worker shares the script's stdout, so this returns only once it too has gone.
    assert run_script(tmp_path, script).stdout == "started\n"


def test_a_late_worker_of_another_version_is_reported_and_sent_no_jobs(monkeypatch):
    from distributed import LocalCluster

    monkeypatch.setattr("arena.execution.cluster.LOAD_SECONDS", 0)
    options = {"host": "127.0.0.1", "dashboard_address": None, "protocol": "tcp"}
    with (
        LocalCluster(n_workers=1, threads_per_worker=1, processes=False, **options) as cluster,
        closing(Scheduler("context", cluster=cluster.scheduler_address)) as running,
    ):

        def join(workers):
            cluster.scale(workers)
            cluster.wait_for_workers(workers)
            cluster.sync(cluster._correct_state)

        def job(context):
            from distributed import get_worker

            time.sleep(0.02)
            return context, get_worker().name

        with monkeypatch.context() as patch:
            patch.setattr("arena.execution.cluster.version", lambda _: "0.0.1")
            join(2)
        join(3)
        done = []
        with pytest.warns(UserWarning, match="some workers have not loaded the work"):
            running.run([job] * 30, done.append)
    assert set(done) == {("context", 0), ("context", 2)}
