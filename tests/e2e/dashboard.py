"""`benchlane ui`, and a headless Chromium that looks at it."""

import http.client
import shutil
from urllib.parse import urlencode, urlsplit

from harness import PATIENCE, wait_for
from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.common.utils import is_connectable


class Dashboard:
    def __init__(self, box, *flags, env=None):
        self.process = box.start_cli("ui", *(flags or ["--port", 0]), env=env, text=True)
        self.link = self.process.stdout.readline().strip()
        assert self.link, self.process.stderr.read()
        parts = urlsplit(self.link)
        self.port, self.token = parts.port, parts.query.removeprefix("token=")
        self.home = f"http://{parts.netloc}/"
        self.cookie = ""

    def get(self, path, method="GET", headers=None, **query):
        """The response, with its `body`."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        target = f"{path}?{urlencode(query)}" if query else path
        connection.request(method, target, headers={"Cookie": self.cookie, **(headers or {})})
        response = connection.getresponse()
        response.body = response.read()
        connection.close()
        return response

    def sign_in(self):
        self.cookie = self.get("/", token=self.token).headers["Set-Cookie"].split(";")[0]
        return self


class LoopbackService(Service):
    """By its address, since a minimal system has no /etc/hosts and so no "localhost"."""

    @property
    def service_url(self):
        return f"http://127.0.0.1:{self.port}"

    def is_connectable(self):
        return is_connectable(self.port, "127.0.0.1")


class Browser:
    def __init__(self, folder):
        self.downloads = folder / "downloads"
        options = webdriver.ChromeOptions()
        for flag in (
            "--headless=new",
            "--window-size=1400,1000",
            "--disable-gpu",
            "--disable-dev-shm-usage",
            "--disable-background-networking",
            "--no-proxy-server",
            "--remote-debugging-pipe",  # A port would be reached as "localhost".
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
            f"--user-data-dir={folder / 'browser'}",
            # With its sandbox it starts neither as root nor in a chroot. It sees only our pages.
            "--no-sandbox",
        ):
            options.add_argument(flag)
        options.add_experimental_option(
            "prefs", {"download.default_directory": str(self.downloads)}
        )
        options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
        service = LoopbackService(shutil.which("chromedriver"))
        self.driver = webdriver.Chrome(service=service, options=options)
        self.js = self.driver.execute_script

    def enter(self, link):
        self.driver.get(link)
        self.home = self.driver.current_url.partition("#")[0]
        return self.ready()

    def open(self, address):
        """Afresh, as from a shared address."""
        self.driver.get("about:blank")
        return self.enter(f"{self.home}#/{address}")

    def ready(self):
        script = """const main = document.querySelector("main");
            return main?.ariaBusy === "false" && main.dataset.shown === location.hash"""
        wait_for(lambda: self.js(script), "the page")
        return self

    def address(self):
        return self.driver.current_url.partition("#/")[2]

    def find(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def text(self, selector="main"):
        return self.js("return document.querySelector(arguments[0])?.innerText ?? ''", selector)

    def wait_for_text(self, words, selector="main"):
        wait_for(lambda: words in self.text(selector), f"{words!r} on the page")

    def click(self, words):
        """The first link or button that has these words. In one step, since pages redraw."""
        self.js(
            """[...document.querySelectorAll("a, button")]
                .find((control) => control.textContent.includes(arguments[0])).click()""",
            words,
        )
        return self.ready()

    def choose(self, label, option):
        self.js(
            """const menu = [...document.querySelectorAll("select")]
                .find((menu) => menu.ariaLabel === arguments[0]);
            menu.selectedIndex = [...menu.options].findIndex((o) => o.text === arguments[1]);
            menu.dispatchEvent(new Event("change"))""",
            label,
            option,
        )
        return self.ready()

    def rows(self, title=""):
        """The table of the first panel whose title has these words, a dictionary a row."""
        return self.js(
            """const table = [...document.querySelectorAll(".panel:has(table)")]
                .find((one) => (one.querySelector("h2")?.innerText ?? "").includes(arguments[0]))
                .querySelector("table");
            const [head, ...rows] = [...table.rows]
                .map((r) => [...r.cells].map((c) => c.innerText));
            return rows.map((row) => Object.fromEntries(row.map((cell, i) => [head[i], cell])))""",
            title,
        )

    def plotted(self, label):
        """The values of each line of the plots whose label starts so, as Chart.js has them."""
        return self.js(
            """return [...document.querySelectorAll("line-plot")]
                .filter((plot) => plot.ariaLabel.startsWith(arguments[0]))
                .map((plot) => Chart.getChart(plot.firstChild).data.datasets
                    .map((set) => set.data.map((point) => point.y)))""",
            label,
        )

    def errors(self):
        """What the console has had since the last call, but for requests that were refused."""
        return [e["message"] for e in self.driver.get_log("browser") if e["source"] != "network"]

    def close(self):
        self.driver.quit()
