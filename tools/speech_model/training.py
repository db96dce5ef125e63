"""Training that can be stopped at any time, and goes on from its last checkpoint."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from tools.onnx_weights import load_weights
from tools.soap import Soap
from tools.speech_model.batches import Batches
from tools.speech_model.crops import Crops
from tools.speech_model.export import exported
from tools.speech_model.library import Library
from tools.speech_model.loss import losses
from tools.speech_model.network import Network
from tools.speech_model.refiner import Refiner
from workbench.methods.networks import load_network

_BATCH = 16
_WARM_UP, _DECAYING = 100, 0.7  # steps; the share of the run over which the rate falls to zero
_AVERAGED = 400  # steps
_SAVE_EVERY, _VALIDATE_EVERY, _VALIDATION_STEPS = 250, 3000, 70
_WEIGHT_DECAY = 0.04

Losses = Callable[[], Tensor]  # of the next batch


def _half_precision() -> torch.autocast:
    return torch.autocast("cpu", torch.bfloat16)  # twice as fast on processors with AVX-512 BF16


def _of_streams(network: Network, library: Library, seed: int) -> Losses:
    batches = Batches(library, network.initial_state(), _BATCH, seed)

    def next_losses() -> Tensor:
        batch = batches.next()
        with _half_precision():
            gains, _, *state = network(batch.features, *batch.state)
        batches.keep([part.float() for part in state])
        return losses(gains, batch.signals)

    return next_losses


def _of_crops(network: Refiner, library: Library, seed: int) -> Losses:
    crops = Crops(library, load_network("speech_model"), seed)

    def next_losses() -> Tensor:
        *inputs, signals = crops.next()
        with _half_precision():
            gains = network(*inputs)
        return losses(gains, signals)

    return next_losses


@dataclass(frozen=True)
class Course:
    """How one of the two networks is trained."""

    network: Callable[[], nn.Module]
    losses: Callable[..., Losses]
    steps: int  # one to two hours of one core
    learning_rate: float
    long_side: int  # see `Soap`


COURSES = {
    "speech_model": Course(Network, _of_streams, 34_000, 2.5e-3, 1000),
    "speech_refiner": Course(Refiner, _of_crops, 24_000, 1.5e-3, 300),
}


def train(course: Course, clips: Path, run: Path, steps: int, start: Path | None = None) -> None:
    """Train to `steps`, and leave the averaged weights in `run` as step-N.onnx on the way.

    The first weights are random, or those of the exported model `start`.
    """
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.manual_seed(0)
    run.mkdir(parents=True, exist_ok=True)
    network = course.network()
    if start:
        load_weights(network, start.read_bytes(), exported)
    average = AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(1 - 1 / _AVERAGED))
    optimiser = Soap(network.parameters(), _WEIGHT_DECAY, course.long_side)
    parts = {"network": network, "average": average, "optimiser": optimiser}
    done, checkpoint = 0, run / "checkpoint.pt"
    if checkpoint.exists():
        saved = torch.load(checkpoint)
        done = saved["step"]
        for name, part in parts.items():
            part.load_state_dict(saved[name])

    next_losses = course.losses(network, Library(clips, "training"), done)
    recent, started = [], time.process_time()
    for step in range(done + 1, steps + 1):
        schedule = min(step / _WARM_UP, 1, (steps + 1 - step) / (_DECAYING * steps))
        optimiser.param_groups[0]["lr"] = course.learning_rate * schedule
        loss = next_losses()
        optimiser.zero_grad()
        loss[0].backward()
        norm = torch.nn.utils.clip_grad_norm_(network.parameters(), 5, error_if_nonfinite=True)
        optimiser.step()
        average.update_parameters(network)
        recent.append(torch.cat([loss.detach(), norm[None]]))
        if step % _SAVE_EVERY == 0 or step == steps:
            saved = {name: part.state_dict() for name, part in parts.items()}
            torch.save({"step": step, **saved}, run / "checkpoint.new")
            (run / "checkpoint.new").replace(checkpoint)
            cost = (time.process_time() - started) / len(recent)
            print(f"step {step}: losses, gradient {_means(recent)}, {cost:.2f} CPU s a step")
            if step % _VALIDATE_EVERY == 0 or step == steps:
                (run / f"step-{step}.onnx").write_bytes(exported(average.module))
                print(f"validation {step}: losses {_validated(course, average.module, clips)}")
            recent, started = [], time.process_time()


def averaged_network(course: Course, run: Path) -> nn.Module:
    """The averaged weights of a run's last checkpoint."""
    average = AveragedModel(course.network())
    average.load_state_dict(torch.load(run / "checkpoint.pt")["average"])
    return average.module


def _means(rows: list[Tensor]) -> str:
    return " ".join(f"{value:.3f}" for value in torch.stack(rows).mean(0))


@torch.no_grad()
def _validated(course: Course, network: nn.Module, clips: Path) -> str:
    next_losses = course.losses(network, Library(clips, "validation"), 0)
    return _means([next_losses() for _ in range(_VALIDATION_STEPS)])
