"""The listening test as a web page, in Chromium on the virtual desktop.

uv run python -m tests.benchmarks.web_page [first_sound] [switching]
"""

import os
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import numpy as np
from PySide6.QtCore import QCoreApplication

from tests import corpus
from tests.benchmarks.report import report, run_sections
from tests.browser import Browser, Tab
from tests.e2e.desktop import RATE, Speakers, on_desktop
from tests.e2e.switches import explain
from tests.scenes import write
from tests.web.pages import READY, build, recorded, start
from workbench.core.steps import finish
from workbench.listening.archive import open_test

# Records what the page sends to the sound card in real time. The card itself would also record the
# gaps that a busy machine causes.
TAP = """
const tap = `registerProcessor("tap", class extends AudioWorkletProcessor {
  process([input]) { this.port.postMessage(input); return true; }
})`;
window.AudioContext = class extends AudioContext {
  output = new GainNode(this);
  blocks = [];
  get destination() { return this.output; }
  async record() {
    await this.audioWorklet.addModule(`data:text/javascript,${encodeURIComponent(tap)}`);
    const node = new AudioWorkletNode(this, "tap");
    node.port.onmessage = ({data}) => data.length && this.blocks.push(data);
    this.output.connect(node);
    this.output.connect(super.destination);
  }
  resume() { window.recorder = this; return super.resume(); }
  sound() {
    const samples = (side) => new Float32Array(this.blocks.flatMap((block) => [...block[side]]));
    return [0, 1].map((side) => new Uint8Array(samples(side).buffer).toBase64());
  }
};
"""


def music_items(folder, items, conditions, seconds):
    """Excerpts of stereo songs. Each condition has more of another song mixed in."""
    music, frames = corpus.music(100), seconds * RATE
    for item in range(items):
        (own := folder / f"item{item}").mkdir(parents=True)
        reference, other = (np.roll(music, -(8 * item + s) * RATE, 0)[:frames] for s in (0, 50))
        write(own / "reference.wav", reference, RATE)
        for number in range(1, conditions + 1):
            write(own / f"method{number}.wav", reference + 0.03 * number * other, RATE)
    return folder


def first_sound():
    home = Path(os.environ["WORKBENCH_HOME"])
    folder, began = music_items(home / "large", 10, 8, 12), time.process_time()
    page = build(folder, "large.html")
    figures = f"{page.stat().st_size / 1e6:.0f} MB; {time.process_time() - began:.0f} s of CPU"
    report("building 10 items of 8 conditions, the reference and two anchors", figures)
    with closing(Browser(home / "profile")) as browser:
        tab = Tab(browser)
        time.sleep(5)  # until Chromium's own start is over
        speakers = Speakers()
        opened, cpu, began = speakers.frames, browser.cpu_seconds, time.monotonic()
        tab.open(page)
        start(tab)
        tab.press("1")
        first_cpu = browser.cpu_seconds - cpu
        tab.until("document.readyState === 'complete'")
        whole = f"{time.monotonic() - began:.1f} s; {browser.cpu_seconds - cpu:.1f} s of CPU"
        heard = np.flatnonzero(speakers.stop().any(axis=1))[0]
        figures = f"{(heard - opened) / RATE:.1f} s; {first_cpu:.1f} s of CPU"
        report("from opening the page to the first sound", figures, "2 s")
        report("and until the browser has read all of it", whole)
        began = time.monotonic()
        tab.press("Ctrl+Enter")
        tab.until(READY)
        report("from one item to the next", f"{time.monotonic() - began:.1f} s")


def switching():
    home = Path(os.environ["WORKBENCH_HOME"])
    folder = music_items(home / "small", 1, 2, 4)
    page, test = build(folder, "small.html"), finish(open_test(build(folder, "small.listening")))
    with closing(Browser(home / "profile")) as browser:
        tab = Tab(browser)
        tab.call("Page.setBypassCSP", enabled=True)  # for the tap's module
        tab.open(page, TAP)
        start(tab)
        tab.press(" ", " ", "Home")
        tab.run("recorder.record()")
        time.sleep(3)
        tab.run("recorder.blocks = []")
        signals, order = test.audio(0), tab.run("panel.tracks(sheet)")
        tracks = [0, 0, 1, 1, 2, 2, 0, 2, 1] * 3 + [0]
        for index, track in enumerate(tracks):
            tab.press(str(track or "r"))
            time.sleep(0.4 if index else 1.5)
        tab.press(" ")
        time.sleep(0.3)
        middles, error = explain(recorded(tab), [signals[index] for index in order], tracks)
    report(f"{len(middles)} switches: largest error against the ideal sound", f"{error:.0e}", "0")


if __name__ == "__main__":
    if "VD_DIR" in os.environ:
        application = QCoreApplication()  # `Speakers` waits in an event loop
        with tempfile.TemporaryDirectory() as os.environ["WORKBENCH_HOME"]:
            run_sections(first_sound, switching)
    else:
        command = sys.executable, "-m", "tests.benchmarks.web_page", *sys.argv[1:]
        sys.exit(on_desktop(*command).returncode)
