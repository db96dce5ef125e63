"""Trains the network. A step's songs depend on its number alone, so a run resumes exactly."""

import json
import time
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from tools.onnx_weights import load_weights
from tools.soap import Soap
from tools.song_model.exporting import exported
from tools.song_model.mixing import Example, Mixer, Recipe
from tools.song_model.network import SongNetwork
from workbench.core.song import STEMS

LEARNING_RATE = 0.003
_FURTHER_SHARE = 0.6  # of that rate, for a model that is trained already
_WEIGHT_DECAY = 0.03
_WARM_UP_STEPS = 100
_COOLING_SHARE = 0.7  # of the run, in which the learning rate falls to zero
_AVERAGING = 0.997
_BATCH_FRAMES = 512
_SAVE_STEPS, _VALIDATION_STEPS = 200, 5000
_STEM_WEIGHTS = (2.0, 1.0, 1.0, 1.0)

_WHOLE = {"missing": 0, "solo": 0, "no_vocals": 0, "low_rate": 0}
# Name: (recipe, songs). All draw on the validation banks only.
_VALIDATION = {
    "real singing": (Recipe((0, 1, 0), produced=1, mono=1, **_WHOLE), 40),
    "made singing": (Recipe((1, 0, 0), produced=1, mono=1, **_WHOLE), 24),
    "rendered band": (Recipe((1, 0, 0), 0, 0, 0, 0, mono=0, **_WHOLE), 24),
    "real band": (Recipe((0, 1, 0), 0, 1, 0.7, 0.5, mono=0, **_WHOLE), 24),
    "instrumental": (Recipe(produced=1, **(_WHOLE | {"no_vocals": 1})), 24),
}


def _stack(examples: list[Example]) -> Example:
    return Example(*(torch.from_numpy(np.stack(arrays)) for arrays in zip(*examples, strict=True)))


def _errors(masks: Tensor, batch: Example) -> Tensor:
    """The energy of each stem's error as a share of the mix's: `(batch, stems, ROWS)`."""
    return ((masks - batch.ideal).square() * batch.power.unsqueeze(2)).sum(
        (1, 3)
    ) + batch.unreachable


def loss(masks: Tensor, batch: Example) -> Tensor:
    """A root of each known stem's error, so that easy songs and silent stems count too.

    Quiet rows are turned up, as the ear hears them better than their energy says.
    """
    spectrum = batch.power.sum((1, 2))
    emphasis = (spectrum + 1e-5) ** -0.25
    emphasis /= (emphasis * spectrum).sum(1, keepdim=True) + 1e-6
    errors = (_errors(masks, batch) * emphasis.unsqueeze(1)).sum(2)
    return ((errors + 1e-4) ** 0.4 * batch.known * torch.tensor(_STEM_WEIGHTS)).sum(1).mean()


@torch.no_grad()
def validate(network: SongNetwork, mixer: Mixer) -> dict[str, float]:
    """Mean SDRs in dB on fixed songs; for a silent stem, its level under the mix."""
    figures = {}
    for number, (name, (recipe, count)) in enumerate(_VALIDATION.items()):
        scores = []
        for song in range(count):
            batch = _stack([mixer.example(np.random.default_rng([number, song]), 256, recipe)])
            error = _errors(network(batch.features)[0], batch).sum(2)[0]
            energy = _errors(torch.zeros(1), batch).sum(2)[0]
            ratio = torch.ones(4) if recipe.no_vocals else energy.where(energy > 0.02, torch.nan)
            scores.append((10 * torch.log10(ratio / (error + 1e-6)))[batch.known[0] > 0])
        for stem, score in zip(STEMS, torch.stack(scores).nanmean(0), strict=False):
            figures[f"{name}: {stem}"] = round(float(score), 2)
    return figures


def averaged_network(checkpoint: Path) -> SongNetwork:
    averaged = AveragedModel(SongNetwork())
    averaged.load_state_dict(torch.load(checkpoint)["averaged"])
    return averaged.module.eval()


def train(work: Path, run: Path, steps: int, start: Path | None = None) -> None:
    """Train up to step `steps`, going on from `run/latest.pt` if it is there.

    The first weights are random, or those of the exported model `start`.
    """
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.manual_seed(0)
    run.mkdir(parents=True, exist_ok=True)
    mixer, held_out = Mixer(work / "training"), Mixer(work / "validation")
    network = SongNetwork()
    if start:
        load_weights(network, start.read_bytes(), exported)
    averaged = AveragedModel(
        network, multi_avg_fn=get_ema_multi_avg_fn(max(min(_AVERAGING, 1 - 30 / steps), 0))
    )
    optimiser = Soap(network.parameters(), _WEIGHT_DECAY, long_side=400)
    parts, done = {"network": network, "averaged": averaged, "optimiser": optimiser}, 0
    if (run / "latest.pt").exists():
        saved = torch.load(run / "latest.pt")
        done = saved["step"]
        for name, part in parts.items():
            part.load_state_dict(saved[name])

    def save(step: int, name: str) -> None:
        torch.save({"step": step} | {k: p.state_dict() for k, p in parts.items()}, run / "partial")
        (run / "partial").replace(run / name)

    losses = []
    for step in range(done + 1, steps + 1):
        rng = np.random.default_rng([1000 + bool(start), step])
        frames = 256 if step % 6 == 0 else 128  # some are long, as the chunks of a song are
        batch = _stack(
            [mixer.example(rng, frames, Recipe()) for _ in range(_BATCH_FRAMES // frames)]
        )
        share = min(step / _WARM_UP_STEPS, 1, (steps + 1 - step) / (_COOLING_SHARE * steps))
        optimiser.param_groups[0]["lr"] = LEARNING_RATE * share * (_FURTHER_SHARE if start else 1)
        optimiser.zero_grad()
        with torch.autocast("cpu", torch.bfloat16):  # faster on processors with AVX-512 BF16
            masks = network(batch.features)[0]
        value = loss(masks, batch)
        value.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 2.0, error_if_nonfinite=True)
        optimiser.step()
        averaged.update_parameters(network)
        losses.append(value.item())
        if step % _VALIDATION_STEPS == 0 or step == steps:
            save(step, f"step-{step:06}.pt")
            with (run / "validation.jsonl").open("a") as log:
                print(json.dumps({"step": step} | validate(averaged.module, held_out)), file=log)
        if step % _SAVE_STEPS == 0 or step == steps:
            save(step, "latest.pt")
            print(
                f"step {step}: loss {np.mean(losses):.4f}, {time.process_time():.0f} CPU s",
                flush=True,
            )
            losses.clear()
