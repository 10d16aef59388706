import json
import os
import re
import runpy
import signal
import subprocess
import threading
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas
import pytest
import schedarium
from gymnasium.utils.env_checker import check_env
from schedarium.learning import Environment

ROOT = Path(__file__).parents[2]
Easy = runpy.run_path(str(ROOT / "examples/easy.py"))["Easy"]
THREE = {"submit_s": [0, 1, 2], "run_s": [100, 50, 10], "cpus": [3, 4, 1], "user": ["b", "a", "b"]}


def command(*words):
    return json.loads(subprocess.check_output([ROOT / "target/debug/schedarium", *words, "--json"]))


@pytest.fixture(scope="module")
def log():
    return schedarium.open("example:backfill")


def test_a_run_is_that_of_the_command_and_of_its_link(log):
    run = log.run("custom", {"order": "limit_s - k * wait_s", "const.k": 0.5}, seed=3)
    settings = ["--set=order=limit_s - k * wait_s", "--set=const.k=0.5", "--seed=3"]
    assert run.summary == command("run", "example:backfill", "--policy=custom", *settings)
    assert command("run", run.link("https://example.org/"))["digest"] == run.summary["digest"]
    assert schedarium.open(run.link()).run().summary["digest"] == run.summary["digest"]
    assert ElementTree.fromstring(run._repr_svg_()).tag.endswith("svg")


def test_a_link_keeps_its_seed_unless_another_is_given(log):
    digest = [log.run(set={"jitter_s": 600}, seed=seed).summary["digest"] for seed in (0, 3)]
    shared = schedarium.open(log.run(set={"jitter_s": 600}, seed=3).link())
    assert digest[0] != digest[1]
    assert [shared.run(seed=0).summary["digest"], shared.run().summary["digest"]] == digest


def test_questions_give_the_json_of_their_commands(log):
    assert log.compare("fcfs", "easy") == command("compare", "example:backfill", "--policy=fcfs", "--policy=easy")
    assert log.sweep({"load": [1, 1.1]}, seeds=2) == command("sweep", "example:backfill", "--vary=load=1,1.1", "--seeds=2")
    demo = [ROOT / "docs/demo" / name for name in ["sacct.psv", "slurm.conf"]]
    site = schedarium.open(*demo)
    assert site.usage(by="account") == command("usage", *demo, "--by=account")
    assert site.forecast(submit="-n 4 -t 60") == command("forecast", *demo, "--submit=-n 4 -t 60")


def test_a_frame_goes_in_and_comes_out():
    jobs = schedarium.from_frame(pandas.DataFrame(THREE), processors=4)
    fcfs, easy = (pandas.DataFrame(jobs.run(policy).jobs) for policy in ["fcfs", "easy"])
    assert (list(fcfs.start_s), list(easy.start_s)) == ([0, 100, 150], [0, 100, 2])
    assert (list(easy.user), easy.wait_s.dtype) == (["2", "1", "2"], np.float64)


def test_refusals_name_their_cause(log):
    class Greedy:
        def schedule(self, simulation):
            for job in simulation.waiting():
                simulation.start(job)

    class Idle:
        def schedule(self, simulation):
            pass

    for action, cause in [
        (lambda: schedarium.open("absent.swf"), "absent.swf"),
        (lambda: log.run("esy"), "easy"),
        (lambda: log.usage(colour="red"), "--colour"),
        (lambda: log.run(Greedy()), "has no room"),
        (lambda: log.run(Idle()), "job"),
        (lambda: log.run(Easy()).link(), "Python"),
        (lambda: schedarium.from_frame({"cpus": [1]}, 4), "submit_s"),
        (lambda: schedarium.from_frame(THREE | {"run_s": ["1h"] * 3}, 4), "run_s must hold numbers"),
    ]:
        with pytest.raises(schedarium.Error, match=cause):
            action()


def test_an_exception_of_a_policy_keeps_its_traceback(log):
    class Broken:
        def schedule(self, simulation):
            return 1 / 0

    with pytest.raises(ZeroDivisionError) as caught:
        log.run(Broken())
    assert caught.traceback[-1].name == "schedule"


def test_ctrl_c_stops_a_sweep_and_other_threads_run_meanwhile(log):
    # A job in the background of a shell begins with the signal ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # The timer's thread could not send it if the engine held the GIL.
    timer = threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT])
    with pytest.raises(KeyboardInterrupt) as caught:
        timer.start()
        log.sweep({"load": "1..2:0.1"}, policy="conservative", seeds=900)
    assert caught.traceback[-1].name == "_ask"
    assert log.run("fcfs").summary["violations"] == 0


@pytest.mark.parametrize("name", ["example:backfill", "batch/swf/KTH-SP2-1996.swf.gz"])
def test_easy_in_python_gives_the_built_in_schedule(name):
    if not name.startswith("example:"):
        name = Path(os.environ.get("SCHEDARIUM_DATA") or pytest.skip("SCHEDARIUM_DATA is not set"), name)
    log = schedarium.open(name)
    assert log.run(Easy()).summary["digest"] == log.run("easy").summary["digest"]


def test_the_environment_keeps_the_convention_and_charges_all_waits(log):
    environment = Environment(log, window=8)
    check_env(environment, skip_render_check=True)
    environment.reset(seed=0)
    environment.action_space.seed(0)
    total, is_over = 0, False
    while not is_over:
        _, reward, is_over, _, info = environment.step(environment.action_space.sample())
        total += reward
    assert total == pytest.approx(-info["run"].jobs["wait_s"].sum() / 3600)


def test_the_manuals_programs_run(tmp_path):
    programs = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
    (script := tmp_path / "manual.py").write_text("\n".join(programs).replace("log.swf", "example:backfill"))
    names = runpy.run_path(str(script))
    assert len(names["jobs"]) == names["run"].summary["jobs"]
