"""Every page of the dashboard in Chromium, over real jobs, against what the commands print."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from dashboard import Browser, Dashboard
from harness import NVIDIA, Fleet, Gate, wait_for
from selenium.webdriver import ActionChains, Keys
from test_profile_files import event, trace

MARKUP = "<img src=x onerror=document.title=1>"
# Case 2's second variant leaves the baseline's loss at step 3, and only in its last repeat.
COMPARED = f"""
    name: mlp
    resources: {{vendor: cpu}}
    matrix: {{width: [16, 256]}}
    params: {{note: "{MARKUP}"}}
    variants: {{old: {{factor: 10}}, new: {{factor: 8}}}}
    repeat: 5
    run: |
      for step in 0 1 2 3 4; do
        off=0; [ $variant$width$BENCHLANE_REPEAT = new2564 -a $step -ge 3 ] && off=5
        echo "loss: 0.$((9 - step))$off speed: $((width * factor * 10 + BENCHLANE_REPEAT)).0625"
      done
    metrics:
      speed: {{after: "speed:", unit: "<i>samples</i>/s", better: higher}}
      loss: {{after: "loss:", reduce: last}}
    parity: {{metric: loss}}
    profile: {{run: 'cp "$variant.json" "$BENCHLANE_OUT"'}}
    """


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    browser = Browser(tmp_path_factory.mktemp("browser"))
    yield browser
    browser.close()


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """A fleet whose job 1 is COMPARED."""
    lab = Fleet(tmp_path_factory.mktemp("lab"))
    try:
        lab.start_server()
        gpus = {**NVIDIA, "FAKE_NVML_COUNT": "2", "FAKE_NVML_MODELS": MARKUP}
        lab.start_agent("box", "--cpu-slots", "2", "--sample-every", "100ms", env=gpus)
        lab.write("old.json", trace(event("gemm", 0, 5), event("ncclKernel_AllReduce", 6, 2)))
        lab.write("new.json", trace(event("gemm", 0, 5), event(MARKUP, 5, 3)))
        lab.run(COMPARED, code=3)
        lab.ui = Dashboard(lab)
        yield lab
    finally:
        lab.close()


@pytest.fixture
def page(browser, lab):
    yield browser.enter(lab.ui.link)
    assert browser.js("return document.querySelector('main :is(img, script, i, b)')") is None
    assert browser.errors() == []


def ungrouped(text):
    return text.replace(",", "")


def test_empty_pages_say_what_to_run(browser, server):
    browser.enter(Dashboard(server).link)
    assert "token" not in browser.driver.current_url
    for tab, command in (
        ("Overview", "benchlane run"),
        ("Jobs", "benchlane run"),
        ("History", "benchlane import"),
        ("Changes", "benchlane changes"),
        ("Fleet", "benchlane-agent --access"),
    ):
        assert command in browser.click(tab).text()
    assert browser.open("job/9").text("[role=alert]") == "there is no job 9"
    assert browser.open("nowhere").text("h1") == "No such page"
    browser.open("fleet")
    server.server.kill()
    browser.wait_for_text("This is as of", "[role=alert]")
    server.server.start()
    wait_for(lambda: not browser.text("[role=alert]"), "the alert to go")
    assert browser.errors() == []


def test_a_job_has_the_figures_that_the_commands_print(page, lab):
    page.click("Jobs").click("mlp")
    assert page.address() == "job/1" and MARKUP in page.text(".heading")
    printed = lab.cli("compare", 1).stdout
    *verdicts, mean = page.rows("Comparison")
    assert [row["Verdict"] for row in verdicts] == ["worse", "worse"]
    for row in verdicts:
        keys = ("width", "old", "new", "Ratio", "95% interval", "pairs", "Verdict")
        assert re.search(" +".join(re.escape(ungrouped(row[key])) for key in keys), printed)
    assert re.search(f"geomean +{mean['Ratio']}", printed)

    printed = lab.cli("results", 1, "--metric", "speed").stdout
    shown = [ungrouped(row["speed (<i>samples</i>/s)"]) for row in page.rows("2 cases")]
    assert shown == [" ".join(found) for found in re.findall(r"(\S+) +<i>\S+ +(±\S+)", printed)]
    assert len(shown) == 4

    page.choose("Compare", "across width")
    ratios = [f"{row['ratio']:.3f}" for row in lab.json("compare", 1, "--across", "width")]
    assert [row["Ratio"] for row in page.rows("Comparison")] == ratios
    assert "These runs are unpaired" in page.text()


def test_numbers_are_rounded_as_the_commands_round_them(page, lab):
    values = [0, 1.0625, 1.1875, 2.0005, 0.03125, 0.99996, 1e-4, 9.9e-5, 1234567.5, 1e15, -12345.5]
    lab.write("n.log", "".join(f"m{i}= {value!r}\n" for i, value in enumerate(values)))
    rules = {f"m{i}": {"after": f"m{i}="} for i in range(len(values))}
    lab.write("n.yaml", json.dumps({"run": "true", "metrics": rules}))
    printed = re.findall(r"^m\d+ +(\S+)", lab.cli("parse", "n.log", "--job", "n.yaml").stdout, re.M)
    script = "return import('./format.js').then((format) => arguments[0].map(format.number))"
    assert [ungrouped(text) for text in page.js(script, values)] == printed


def test_the_curves_are_of_the_repeat_that_diverged(page, lab):
    page.open("job/1")
    found = [(row["verdict"], row["message"]) for row in lab.json("parity", 1, code=3)]
    assert [(row["Verdict"], row["What was found"]) for row in page.rows("Parity")] == found
    assert page.plotted("loss") == [[[0.9, 0.8, 0.7, 0.6, 0.5], [0.9, 0.8, 0.7, 0.65, 0.55]]]
    assert "case 2, repeat 5" in page.text()
    curves = "document.querySelector('line-plot[aria-label^=loss]')"
    assert page.js(f"return {curves}.describe().markers[0].x") == 3


def test_a_case_leads_to_a_run_and_its_steps(page, lab):
    page.open("job/1").click("case 1")
    samples = lab.json("results", 1, "--runs", "--metric", "loss", "--where", "width=16")
    shown = {row["Run"]: float(row["loss"]) for row in page.rows("runs") if row["loss"]}
    assert shown == {f"run {sample['run']}": sample["value"] for sample in samples}
    page.open(f"run/{samples[0]['run']}")
    assert page.plotted("loss") == [[[0.9, 0.8, 0.7, 0.6, 0.5]]]
    assert page.text(".log") == lab.log({"id": samples[0]["run"]}).decode()
    assert "for step in" in page.text(".facts") and MARKUP in page.text(".facts")


def test_a_profile_has_its_parts_its_diff_and_its_trace(page, lab):
    page.open("job/1").click("Profile").click("width=16 old")
    parts = {row["Part"]: row["Time (ms)"] for row in page.rows("Where the time went")}
    assert list(parts.values()) == ["5.000", "2.000", "0.000", "1.000", "8.000"]
    assert [row["Name"] for row in page.rows("Longest kernels")] == ["gemm", "ncclKernel_AllReduce"]
    printed = [
        (row["short_name"], row["status"], row["delta_ns"] / 1e6)
        for row in lab.json("profile", "diff", 1)
        if row["params"]["width"] == "16" and row["delta_ns"]
    ]
    rows = [row for row in page.rows("What changed") if row["Status"]]
    assert [(row["Kernel"], row["Status"], float(row["Change (ms)"])) for row in rows] == printed
    assert len(printed) == 2
    page.click("Download for Perfetto")
    saved, sent = page.downloads / "old.json", (lab.work / "old.json").read_text()
    wait_for(lambda: saved.exists() and saved.read_text() == sent, "the download")


def test_what_runs_and_waits_is_live_on_every_page(page, lab):
    gate = Gate(lab, "resources: {vendor: nvidia, devices: 2}").submit()
    waiting = lab.submit("{source: none, run: 'true', resources: {vendor: nvidia}}")
    reason = wait_for(lambda: lab.reason(waiting))
    page.wait_for_text(f"case 1: {reason}")
    page.click("Fleet").wait_for_text("61%")
    shown = [(row["Model"], row["Use"], row["Power"]) for row in page.rows("box")]
    assert shown == [(MARKUP, f"job {gate.id}", "200 W")] * 2

    page.click(f"job {gate.id}").click("live").wait_for_text("before", ".log")
    assert "following" in page.text("[role=status]") and "after" not in page.text(".log")
    gate.open()
    page.wait_for_text("score: 7", ".log")
    (load,) = wait_for(lambda: page.plotted("Device load"), "the telemetry")
    assert [set(line) for line in load] == [{60}, {61}]
    assert page.text(".heading .badge") == "succeeded"
    lab.cli("wait", waiting)


def test_a_log_reads_as_on_a_terminal_and_a_long_one_comes_in_windows(page, lab):
    lab.write("tail.txt", f"10%\r100%\n\x1b[31mred\x1b[0m {MARKUP}\nold line\n\x1b[A\x1b[2Knew\n")
    job = f"""
        resources: {{vendor: cpu}}
        run: |
          seq 300000; cat tail.txt
          echo '<script>' > "$BENCHLANE_OUT/{MARKUP}.html"; exit 3
        """
    lab.run(job, code=1)
    (run,) = lab.status()["runs"]
    assert f"red {MARKUP}" in page.open("job/last").text(".tail")
    assert page.click("its log").address() == f"run/{run['id']}"
    assert page.text(".log").endswith(f"300000\n100%\nred {MARKUP}\nnew\n")
    assert page.text(".log span") == "red" and len(page.text(".log")) <= 128 << 10
    assert page.rows("Artifacts") == [{"File": f"{MARKUP}.html", "Size": "9 B"}]

    def lines_after(button):
        before = page.text(".log")
        page.click(button)
        return wait_for(lambda: page.text(".log") != before and page.text(".log")).split()

    first = int(page.text(".log").split()[0])
    assert int(lines_after("Earlier")[-1]) == first - 1
    start = lines_after("Start")
    later = lines_after("Later")
    assert start + later == [str(n) for n in range(1, int(later[-1]) + 1)]
    assert page.open(page.address()).text(".log").split() == later


def test_a_regression_leads_to_its_trend_and_a_point_to_its_run(page, lab):
    name = f"{MARKUP} & #?"
    nights = [
        f"2024-01-{day:02},c{day},{model},{100 if model == 'vit' or day <= 10 else 80}"
        for day in range(1, 21)
        for model in ("vit", MARKUP)
    ]
    job = {
        "name": name,
        "source": "none",
        "resources": {"vendor": "cpu"},
        "matrix": {"model": ["vit", MARKUP]},
        "run": '[ "$model" = vit ] && echo ips 100 || echo ips 80',
        "metrics": {"ips": {"after": "ips", "better": "higher"}},
    }
    lab.run(json.dumps(job))
    measured = lab.status()["runs"]
    lab.write("n.csv", "\n".join(["date,commit,model,ips", *nights]))
    lab.cli("import", "n.csv", "--name", name, "--join")
    (change,) = lab.json("changes", name)

    (row,) = page.open("").rows("Open regressions")
    assert [row[key] for key in ("Change", "Commits", "Id")] == [
        "-20.0%",
        "c10..c11",
        str(change["id"]),
    ]
    page.click(f"{name}: ips").click("All series")
    printed = [[point["value"] for point in one["points"]] for one in lab.json("history", name)]
    assert (
        sorted(lines[0] for lines in page.plotted("ips")) == sorted(printed) and len(printed) == 2
    )
    page.choose("model", MARKUP)
    assert [lines[0] for lines in page.plotted("ips")] == [[100] * 10 + [80] * 11]

    trend = page.address()
    (run,) = (run for run in measured if run["params"]["model"] == MARKUP)
    plot = page.find("line-plot")
    ActionChains(page.driver).move_to_element_with_offset(
        plot, plot.size["width"] // 2 - 20, 0
    ).click().perform()
    wait_for(lambda: page.address() == f"run/{run['id']}", "the point's run")
    page.open(trend).find("line-plot").send_keys(Keys.HOME, Keys.ENTER)
    page.wait_for_text("This job is an import")

    lab.cli("changes", "--ack", change["id"], "--note", MARKUP)
    assert "no open regression" in page.click("Changes").text()
    assert MARKUP in page.open("changes?all=1").rows()[0]["Notes"]
    assert page.click("History").click(name).text("h1") == name


def test_the_keyboard_reaches_pages_and_the_theme_is_kept(page):
    ActionChains(page.driver).send_keys("2").perform()
    assert page.ready().text("h1") == "Jobs"
    ActionChains(page.driver).send_keys(Keys.TAB, "mlp", Keys.ENTER).perform()
    assert [row["Job"] for row in page.ready().rows()] == ["#1 mlp"]
    assert page.driver.switch_to.active_element.get_attribute("aria-label") == "Name"
    ActionChains(page.driver).send_keys(Keys.TAB * 3, Keys.ENTER).perform()
    assert page.ready().address() == "job/1"

    def colour():
        return page.find("body").value_of_css_property("color")

    first = colour()
    page.click("Theme").open("job/1")
    assert colour() != first


def test_it_works_under_a_proxys_prefix(page, lab):
    class Prefixed(BaseHTTPRequestHandler):
        def do_GET(self):
            inside = self.path.startswith("/team/bench/")
            path = self.path.removeprefix("/team/bench") if inside else "/outside"
            answer = lab.ui.get(path, headers=dict(self.headers))
            self.send_response_only(answer.status)
            for header in answer.headers.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(answer.body)

    page.driver.delete_all_cookies()
    with ThreadingHTTPServer(("127.0.0.1", 0), Prefixed) as proxy:
        threading.Thread(target=proxy.serve_forever).start()
        try:
            home = f"http://127.0.0.1:{proxy.server_port}/team/bench/"
            page.enter(f"{home}?token={lab.ui.token}#/job/1")
            assert (page.home, page.text("h1"), len(page.plotted("loss"))) == (home, "mlp", 1)
        finally:
            proxy.shutdown()


def test_tags_notes_and_exclusions_are_on_view(browser, box):
    job = "{{name: bench, source: none, run: echo s {}, metrics: {{s: {{after: s}}}}}}"
    for value in (10, 11, 99):
        box.run(job.format(value))
    box.cli("tag", 1, "v1.2")
    box.cli("note", 1, MARKUP)
    box.cli("exclude", 3, "--note", "the fan was off")
    page = browser.enter(Dashboard(box).link)
    assert "v1.2" in page.click("Jobs").rows()[-1]["Job"]
    assert "v1.2" in page.open("job/v1.2").text(".heading") and MARKUP in page.text()
    assert "the fan was off" in page.open("job/3").text()
    assert "excluded" in page.rows("1 case")[0]["s"]
    page.open("history?name=bench")
    ((line, crosses, *_),) = page.plotted("s")
    assert (line, crosses) == ([10, 11, None], [None, None, 99])
    assert page.js("return document.querySelector('main img')") is None and page.errors() == []
