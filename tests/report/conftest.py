import json
import os
import shutil
import subprocess
from contextlib import closing

import numpy as np
import pytest

from arena import FunctionPolicy, load_policy, run_tournament
from arena.report.build import write_report
from arena.scenario import scenario_from_dict
from tests import graphs
from tests.tournament.players import HANDS

HOSTILE = ["<script>alert(1)</script>", "=1+1", "a_b%", "[red]", "$\\x$ | \x1b[2J"]


@pytest.fixture(scope="session")
def hostile(tmp_path_factory):
    """Entrants with awkward names, the first made for other rules; and their report."""
    folder = tmp_path_factory.mktemp("hostile")
    rules = {"family": "spread", "horizon": 2, "name": "<b>&amp;", "description": "<img src=x>"}
    scenario, entrants = scenario_from_dict(rules, "test"), []
    for seed, name in enumerate(HOSTILE):
        home = scenario if seed else "spread"
        entrants.append(
            load_policy(graphs.network(folder / "net.onnx", home, seed=seed, explains=True))
        )
        entrants[-1].name = name
    results = run_tournament(scenario, entrants, seeds=8, accuracy=True, out=folder, workers=1)
    write_report(results, episodes=True)
    return results


@pytest.fixture(scope="session")
def browser(tmp_path_factory):
    """Headless Chromium, with no network."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    driver = shutil.which("chromedriver")
    if not (chromium and driver):
        pytest.skip("the browser test needs chromium and chromedriver on PATH")
    from selenium import webdriver

    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    flags = """headless disable-gpu disable-quic no-first-run disable-background-networking
        disable-component-update disable-sync window-size=1280,900"""
    for flag in [*flags.split(), f"user-data-dir={tmp_path_factory.mktemp('profile')}"]:
        options.add_argument(f"--{flag}")
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.add_argument("--no-sandbox")  # Chromium will not start as root otherwise
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as session:
        session.set_network_conditions(offline=True, latency=0, throughput=0)
        yield session


class Chromium:
    def __init__(self, session):
        self.session = session

    def visit(self, page, width):
        metrics = {"width": width, "height": 844, "deviceScaleFactor": 1, "mobile": False}
        self.session.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
        self.session.get(page.as_uri())
        assert self.session.get_log("browser") == []

    def evaluate(self, expression):
        return self.session.execute_script(f"return {expression}")

    def print_a4(self):
        return self.session.execute_cdp_cmd(
            "Page.printToPDF", {"paperWidth": 8.27, "paperHeight": 11.69}
        )["data"]


class Firefox:
    """It speaks WebDriver BiDi itself, so it needs no driver."""

    def __init__(self, socket):
        self.socket = socket
        self.call("session.new", capabilities={})
        self.context = self.call("browsingContext.getTree")["contexts"][0]["context"]

    def call(self, method, **params):
        self.socket.send(json.dumps({"id": 1, "method": method, "params": params}))
        reply = json.loads(self.socket.recv())
        assert reply["type"] == "success", reply
        return reply["result"]

    def visit(self, page, width):
        self.call(
            "browsingContext.navigate", context=self.context, url=page.as_uri(), wait="complete"
        )
        self.call(
            "browsingContext.setViewport",
            context=self.context,
            viewport={"width": width, "height": 844},
        )

    def evaluate(self, expression):
        script, target = f"JSON.stringify({expression})", {"context": self.context}
        reply = self.call("script.evaluate", expression=script, target=target, awaitPromise=False)
        return json.loads(reply["result"]["value"])

    def print_a4(self):
        return self.call(
            "browsingContext.print", context=self.context, page={"width": 21, "height": 29.7}
        )["data"]


@pytest.fixture(scope="session")
def chromium(browser):
    return Chromium(browser)


@pytest.fixture(scope="session")
def firefox(tmp_path_factory):
    """Headless Firefox, with no network."""
    if not (program := shutil.which("firefox") or shutil.which("firefox-esr")):
        pytest.skip("the browser test needs firefox on PATH")
    import websocket

    profile = tmp_path_factory.mktemp("firefox")
    (profile / "user.js").write_text('user_pref("network.dns.disabled", true);')
    command = [
        program,
        "--headless",
        "--no-remote",
        "--profile",
        profile,
        "--remote-debugging-port=0",
    ]
    with subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            address = next(line.split()[-1] for line in process.stderr if "BiDi listening" in line)
            socket = websocket.create_connection(
                f"{address}/session", suppress_origin=True, timeout=120
            )
            with closing(socket):
                yield Firefox(socket)
        finally:
            process.terminate()


@pytest.fixture(scope="session")
def wide(tmp_path_factory):
    """A report with every column, twelve partners and long names that differ only at the end."""
    names = [
        "mappo",
        "mappo-am",
        *(f"a-long-name-of-a-run-with-many-settings-{n}" for n in range(10)),
    ]
    hands = [
        FunctionPolicy(lambda obs, n=n: np.array([n % 3, n // 3, 1.5]), name)
        for n, name in enumerate(names)
    ]
    results = run_tournament(HANDS, hands, seeds=40, workers=1)
    return results, write_report(results, tmp_path_factory.mktemp("wide"), videos=False)
