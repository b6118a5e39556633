"""The views that lead with a verdict, draw a sweep, overlay runs and rank trends."""

import pytest
from dashboard import Browser, Dashboard
from harness import Fleet

SWEEP = """
    name: sweep
    matrix: {batch: [64, 8, 16], model: [small, large], cards: [1, 2]}
    run: |
      [ $model = small ] && rate=10 || rate=3
      for step in 1 2 3; do echo "speed $((batch * rate * cards)) loss $((batch / step))"; done
    metrics: {speed: {after: speed, better: higher, unit: images/s}, loss: {after: loss}}
    """
GATED = """
    name: gated
    matrix: {cost: [1000, 500, 1200, 2000, 990]}
    variants: {old: {}, new: {}}
    repeat: 5
    run: |
      [ $variant = old ] && cost=1000; echo "took $cost.$BENCHLANE_REPEAT"
    metrics: {took: {after: took, better: lower}}
    """


def fill_lab(lab):
    lab.start_server()
    lab.start_agent("box", "--cpu-slots", "2")
    lab.run(SWEEP)
    lab.run(GATED, "--gate", code=3)
    for threads in (1, 4):
        lab.run(f"{{name: env, run: 'true', env: {{THREADS: {threads}}}}}")
    drops = {3: 90, 11: 60}
    nights = [
        f"2024-01-{day:02},c{day},n{size:02},{drops.get(size, 100) if day > 12 else 100}.{day % 3}"
        for day in range(1, 25)
        for size in range(12)
    ]
    lab.write("n.csv", "\n".join(["date,commit,size,ips", *nights]))
    lab.cli("import", "n.csv", "--name", "nightly", "--better", "higher")
    for _ in range(3):
        lab.run("{name: tagged, run: echo s 5, metrics: {s: {after: s}}}")
    lab.cli("tag", 6, "v1.2")
    lab.cli("note", 7, "new fan")


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    lab = Fleet(tmp_path_factory.mktemp("lab"))
    browser = Browser(lab.root)
    try:
        fill_lab(lab)
        yield browser.enter(Dashboard(lab).link)
        assert browser.errors() == []
    finally:
        browser.close()
        lab.close()


@pytest.mark.parametrize("address", ["", "jobs"])
def test_a_closed_gate_is_not_green_in_a_list(page, address):
    page.open(address)
    (row,) = (r for r in page.rows("" if address else "Latest jobs") if "gated" in r["Job"])
    assert (
        row["Verdict"].split()
        == "gate closed 2 worse, 1 better, 2 same; the gate is closed".split()
    )
    tones = """return [...document.querySelector("tr:has(a[href='#/job/2'])")
        .querySelectorAll(".badge")].map((badge) => badge.dataset.tone)"""
    assert page.js(tones) == ["bad", "plain"]


def test_a_job_leads_with_its_answer_and_ranks_its_rows(page):
    assert "2 worse, 1 better" in page.open("job/2").text(".answer")
    for order, costs in (("loss", "2000 1200 1000 990 500"), ("gain", "500 990 1000 1200 2000")):
        rows = page.choose("Order", f"largest {order} first").rows("Comparison")
        assert [row["cost"] for row in rows[:-1]] == costs.split()


def test_a_sweep_has_a_line_for_each_value_and_averages_nothing(page):
    page.open("job/1").choose("A line for", "model")
    assert page.plotted("speed against batch") == [[[80, 160, 640], [24, 48, 192]]]
    page.choose("At cards", "2")
    assert page.plotted("speed against batch") == [[[160, 320, 1280], [48, 96, 384]]]
    page.choose("Against", "cards").choose("Draw", "loss").choose("At batch", "16")
    assert page.plotted("loss against cards") == [[pytest.approx([29 / 3] * 2)] * 2]


def test_chosen_runs_are_overlaid(page):
    page.open("job/1/case/1").find("input[type=checkbox]").click()
    first = page.click("Overlay steps").address().partition("=")[2]
    assert page.plotted("loss") == [[[64, 32, 21]]]
    other = page.open("job/1/case/5").click("Overlay steps").address().partition("=")[2]
    assert page.open(f"curves?runs={first},{other}").plotted("loss") == [[[64, 32, 21], [8, 4, 2]]]
    assert "99999" in page.open("curves?runs=99999").text(".notice")


def test_the_facts_that_differ_between_two_jobs(page):
    rows = page.open("job/4?baseline=3").rows("What else differs")
    assert {"Fact": "env THREADS", "job 3": "1", "job 4": "4"} in rows


def test_the_regressed_come_first_with_their_sparklines(page):
    first, *others = page.open("history").rows()
    assert (first["Name"], first["Regressed"]) == ("nightly", "2 series")
    assert "11" in first["Series"] and first["Regression"] == "-40.0%" and len(others) == 4
    rows = page.click("nightly").rows("12 series")
    assert [row["Series"].split("=")[1].strip() for row in rows[:4]] == ["n11", "n03", "n00", "n01"]
    assert [bool(row["Regression"]) for row in rows] == [True] * 2 + [False] * 10
    heights = page.js("return [...document.querySelector('polyline').points].map((p) => p.y)")
    assert len(heights) == 24 and max(heights[:12]) < min(heights[12:])


def test_tags_and_notes_stand_on_a_trend(page):
    page.open("history?name=tagged")
    markers = page.js("return document.querySelector('line-plot').describe().markers")
    assert [marker["x"] for marker in markers] == [0, 1]
    assert markers[0]["text"] == "v1.2" and "new fan" in markers[1]["text"]
