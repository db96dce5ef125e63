"""Training that can be stopped at any time, and goes on from its last checkpoint."""

import time
from pathlib import Path

import torch
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from tools.onnx_weights import load_weights
from tools.soap import Soap
from tools.speech_model import cases
from tools.speech_model.batches import Batches
from tools.speech_model.evaluation import methods_of, session_of, summary
from tools.speech_model.export import exported
from tools.speech_model.library import Library
from tools.speech_model.loss import losses
from tools.speech_model.network import Network

STEPS = 34_000  # about 100 minutes of one core
_BATCH = 16
_LEARNING_RATE, _WEIGHT_DECAY = 2.5e-3, 0.04
_WARM_UP, _DECAYING = 100, 0.7  # steps; the share of the run over which the rate falls to zero
_AVERAGED = 400  # steps
_SAVE_EVERY, _VALIDATE_EVERY = 250, 8500


def train(clips: Path, run: Path, steps: int, start: Path | None = None) -> None:
    """Train to `steps`, and leave the averaged weights in `run` as step-N.onnx on the way.

    The first weights are random, or those of the exported model `start`.
    """
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.manual_seed(0)
    run.mkdir(parents=True, exist_ok=True)
    network = Network()
    if start:
        load_weights(network, start.read_bytes(), exported)
    average = AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(1 - 1 / _AVERAGED))
    optimiser = Soap(network.parameters(), _WEIGHT_DECAY, long_side=1000)
    parts = {"network": network, "average": average, "optimiser": optimiser}
    done, checkpoint = 0, run / "checkpoint.pt"
    if checkpoint.exists():
        saved = torch.load(checkpoint)
        done = saved["step"]
        for name, part in parts.items():
            part.load_state_dict(saved[name])

    batches = Batches(Library(clips, "training"), network.initial_state(), _BATCH, seed=done)
    recent, started = [], time.process_time()
    for step in range(done + 1, steps + 1):
        schedule = min(step / _WARM_UP, 1, (steps + 1 - step) / (_DECAYING * steps))
        optimiser.param_groups[0]["lr"] = _LEARNING_RATE * schedule
        loss = _advance(network, batches)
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
                model = exported(average.module)
                (run / f"step-{step}.onnx").write_bytes(model)
                _validate(average.module, model, clips, step)
            recent, started = [], time.process_time()


def averaged_network(run: Path) -> Network:
    """The averaged weights of a run's last checkpoint."""
    average = AveragedModel(Network())
    average.load_state_dict(torch.load(run / "checkpoint.pt")["average"])
    return average.module


def _advance(network: Network, batches: Batches) -> torch.Tensor:
    batch = batches.next()
    with torch.autocast("cpu", torch.bfloat16):  # twice as fast on processors with AVX-512 BF16
        gains, *state = network(batch.features, *batch.state)
    batches.keep([part.float() for part in state])
    return losses(gains, batch.signals)


def _means(rows: list[torch.Tensor]) -> str:
    return " ".join(f"{value:.3f}" for value in torch.stack(rows).mean(0))


@torch.no_grad()
def _validate(network: Network, model: bytes, clips: Path, step: int) -> None:
    batches = Batches(Library(clips, "validation"), network.initial_state(), _BATCH, seed=0)
    print(f"validation {step}: losses {_means([_advance(network, batches) for _ in range(70)])}")
    mixtures = list(cases.validation(clips))
    for name, method in methods_of(session_of(model)).items():
        print(f"validation {step}, {name}: {summary(method, mixtures, name != 'sample')}")
