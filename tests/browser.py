"""Headless Chromium, driven over its DevTools pipe with real key and mouse events."""

import base64
import json
import os
import shutil
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from select import select

import psutil

CHROMIUM = shutil.which("chromium")
PATIENCE_SECONDS = 90
_FLAGS = [
    "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
    "--disable-background-networking", "--disable-component-update", "--no-startup-window",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--remote-debugging-pipe",
    "--disable-features=SpareRendererForSitePerProcess,Translate,OptimizationHints",
]  # fmt: skip
_MODIFIERS = {"Alt": 1, "Ctrl": 2, "Shift": 8}
_KEY_CODES = {"Tab": 9, "Enter": 13, " ": 32, "ArrowUp": 38, "ArrowDown": 40}


class Browser:
    def __init__(self, profile, *flags):
        # Chromium reads commands from descriptor 3 and answers on 4.
        command = ["sh", "-c", 'exec "$@" 3<&0 4>&1 <&- >&2', "sh", CHROMIUM, *_FLAGS, *flags]
        command += [f"--user-data-dir={profile}", *["--no-sandbox"] * (os.geteuid() == 0)]
        self.process = subprocess.Popen(
            command, bufsize=0, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL, start_new_session=True,
        )  # fmt: skip
        self.events, self._count, self._unread = [], 0, b""

    def close(self):
        self._send("Browser.close", {}, None)
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(20)
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.communicate()

    @property
    def cpu_seconds(self):
        """Of those of its processes that are running."""
        main = psutil.Process(self.process.pid)
        return sum(sum(each.cpu_times()[:4]) for each in (main, *main.children(recursive=True)))

    def call(self, method, session=None, **params):
        """Every question that a page asks meanwhile is answered with OK."""
        number = self._send(method, params, session)
        while (message := self._receive()).get("id") != number:
            if message.get("method") == "Page.javascriptDialogOpening":
                self._send("Page.handleJavaScriptDialog", {"accept": True}, message["sessionId"])
            self.events.append(message)
        if "error" in message:
            raise RuntimeError(f"{method}: {message['error']}")
        return message["result"]

    def _send(self, method, params, session):
        self._count += 1
        message = {"id": self._count, "method": method, "params": params}
        message |= {"sessionId": session} if session else {}
        self.process.stdin.write(json.dumps(message).encode() + b"\0")
        return self._count

    def _receive(self):
        while b"\0" not in self._unread:
            assert select([self.process.stdout], [], [], PATIENCE_SECONDS)[0], "Chromium hangs"
            data = self.process.stdout.read(1 << 20)
            assert data, "Chromium has ended"
            self._unread += data
        message, _, self._unread = self._unread.partition(b"\0")
        return json.loads(message)


class Tab:
    def __init__(self, browser):
        self.browser = browser
        self._target = browser.call("Target.createTarget", url="about:blank")
        self._session = browser.call("Target.attachToTarget", **self._target, flatten=True)
        for domain in ("Page", "Runtime"):
            self.call(f"{domain}.enable")
        self.resize(1280, 720)

    def close(self):
        self.browser.call("Target.closeTarget", **self._target)

    def call(self, method, **params):
        return self.browser.call(method, self._session["sessionId"], **params)

    def events(self, method):
        """The parameters of each such event since the last call."""
        found = [each for each in self.browser.events if each.get("method") == method]
        self.browser.events = [each for each in self.browser.events if each not in found]
        return [each["params"] for each in found]

    def resize(self, width, height):
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **size)

    def open(self, address, prelude=""):
        """`prelude` is JavaScript that runs before the page's own."""
        script = self.call("Page.addScriptToEvaluateOnNewDocument", source=prelude)
        self.run("window.isOld = true")
        self.call("Page.navigate", url=address.as_uri() if isinstance(address, Path) else address)
        self.until("!window.isOld && document.querySelector('main')")
        self.call("Page.removeScriptToEvaluateOnNewDocument", **script)

    def reload(self):
        self.run("window.isOld = true")
        self.call("Page.reload")
        self.until("!window.isOld && document.readyState === 'complete'")

    def run(self, code):
        answer = self.call(
            "Runtime.evaluate", expression=code, returnByValue=True, awaitPromise=True
        )
        assert "exceptionDetails" not in answer, answer["result"]
        return answer["result"].get("value")

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline:
            with suppress(RuntimeError):  # while one page gives way to the next
                if self.run(f"Boolean({condition})"):
                    return
            time.sleep(0.02)
        raise TimeoutError(condition)

    @property
    def text(self):
        """All that is visible."""
        return self.run("document.body.innerText")

    def press(self, *keys):
        """Keys as the DOM names them: "Ctrl+Enter", "ArrowUp", "2"."""
        for *held, key in (each.split("+") for each in keys):
            event = {"key": key, "modifiers": sum(map(_MODIFIERS.get, held))}
            event["windowsVirtualKeyCode"] = _KEY_CODES.get(key, 0)
            typed = "\r" if key == "Enter" else key * (len(key) == 1)
            self.call("Input.dispatchKeyEvent", type="keyDown", text=typed * (not held), **event)
            self.call("Input.dispatchKeyEvent", type="keyUp", **event)

    def type(self, text):
        self.call("Input.insertText", text=text)

    def click(self, selector, *places):
        """Places are shares of the element's width and height. With several, it is a drag."""
        box = self.run(
            f"{{ const found = document.querySelector({json.dumps(selector)});"
            "found.scrollIntoView({block: 'nearest'}); found.getBoundingClientRect().toJSON() }"
        )
        assert box["width"], f"{selector} is hidden"
        points = [
            {"x": box["x"] + x * box["width"], "y": box["y"] + y * box["height"]}
            for x, y in places or [(0.5, 0.5)]
        ]
        kinds = ["mousePressed", *["mouseMoved"] * (len(points) - 1), "mouseReleased"]
        for kind, point in zip(kinds, [*points, points[-1]], strict=True):
            self.call("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **point)

    def download(self, selector, folder):
        """Click, and return the file that the browser saves."""
        folder.mkdir(exist_ok=True)
        before, deadline = set(folder.iterdir()), time.monotonic() + PATIENCE_SECONDS
        self.browser.call("Browser.setDownloadBehavior", behavior="allow", downloadPath=str(folder))
        self.click(selector)
        while time.monotonic() < deadline:
            new = set(folder.iterdir()) - before
            if new and not any(p.suffix == ".crdownload" or p.name[0] == "." for p in new):
                return new.pop()
            time.sleep(0.02)
        raise TimeoutError("nothing was saved")

    def screenshot(self, path):
        path.write_bytes(base64.b64decode(self.call("Page.captureScreenshot")["data"]))
