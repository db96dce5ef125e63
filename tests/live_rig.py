"""A microphone and speakers that tests work by hand."""

import time
from collections import deque

import numpy as np

from workbench.audio.capture import Feed


class HandFeed(Feed):
    name, rate, channels = "The microphone", 16000, 1

    def __init__(self, device=None):
        super().__init__()
        self.closed = False

    def start(self, block):
        self.block = block

    def close(self):
        self.closed = True

    def burst(self, samples):
        """All at once, as after a stall."""
        for at in range(0, len(samples) - self.block + 1, self.block):
            self._blocks.put(samples[at : at + self.block, None].astype(np.float32))

    def say(self, samples):
        """No faster than they are taken."""
        for at in range(0, len(samples), 4 * self.block):
            self.burst(samples[at : at + 4 * self.block])
            until(self._blocks.empty)


class Ears:
    latency, dropouts, is_alive = 0.05, 0, True

    def __init__(self, *_):
        self.blocks = deque()

    def play(self, samples):
        self.blocks.append(samples[:, 0])

    def close(self):
        self.is_alive = False


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.001)
