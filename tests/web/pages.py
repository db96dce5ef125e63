"""Building web pages, and recording what they play."""

import base64

import numpy as np

from workbench.cli.main import main

READY = "!byId('listening').hidden && !byId('controls').disabled"

# Chromium renders the page's graph as ever, but only as far as `advance` lets it, and keeps the
# sound. So a busy machine cannot change the result.
RECORDER = """
window.AudioContext = class extends OfflineAudioContext {
  baseLatency = 0.01;
  constructor({sampleRate = 48000} = {}) {
    super(2, 6 * sampleRate, sampleRate);
    window.recorder = this;
  }
  async resume() {}
  async close() {}
  advance(seconds) {
    const reached = this.suspend(this.currentTime + seconds);
    this.rendered ? super.resume() : (this.rendered = this.startRendering());
    return reached;
  }
  async sound() {
    super.resume();
    const buffer = await this.rendered;
    return [0, 1].map((side) => new Uint8Array(buffer.getChannelData(side).buffer).toBase64());
  }
};
"""


def build(folder, name, *options):
    path = folder.parent / name
    assert main(["test", "build", str(folder), "--out", str(path), *options]) == 0
    return path


def start(tab, name=""):
    """From the welcome to the training, in a test without questions."""
    tab.until("!document.getElementById('welcome').hidden")
    tab.type(name)
    tab.press("Enter")
    tab.until(READY)


def recorded(tab):
    """All that `RECORDER` has rendered, as (frames, 2)."""
    channels = tab.run("recorder.sound()")
    return np.stack([np.frombuffer(base64.b64decode(each), "f4") for each in channels], axis=1)
