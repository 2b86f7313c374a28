"""The training loop: steps, validation, and a checkpoint that keeps the best weights so far."""

import math
import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor

from cranelab.core.seeds import stream
from cranelab.core.signals import Detection
from cranelab.core.units import Floats, Pixels
from cranelab.learning.images import read_image
from cranelab.learning.labels import LabelledImage
from cranelab.learning.scoring import score
from cranelab.learning.yolo import crops
from cranelab.learning.yolo.loss import loss, mistakes, targets
from cranelab.learning.yolo.network import Yolo
from cranelab.perception.holes.yolo_detector import YoloDetector
from cranelab.perception.holes.yolo_model import YoloInfo, padded

_WARM_UP = 0.03  # of the steps
_SAVE_STEPS = 100
_HARD_SHARE = 0.45  # a crop that the network is this wrong about is shown to it again
_MAX_HARD_SPOTS = 3000  # the newest

_Example = tuple[crops.Batch, list[Floats]]  # and each head's targets


@dataclass(frozen=True, slots=True, kw_only=True)
class Plan:
    training: Sequence[LabelledImage]
    validation: Sequence[LabelledImage]
    backgrounds: Sequence[Path]
    steps: int
    batch: int
    learning_rate: float
    validations: int
    seed: int


class _InTorch:
    """The network behind the same detector that will run its ONNX file."""

    def __init__(self, network: Yolo, info: YoloInfo) -> None:
        self._network, self.info = network, info

    def heads(self, image: Pixels) -> list[Floats]:
        device = next(self._network.parameters()).device
        with torch.inference_mode():
            heads = self._network(torch.tensor(padded(image)[None], device=device))
        return [head[0].cpu().numpy() for head in heads]


def detect_all(
    network: Yolo, info: YoloInfo, images: Sequence[LabelledImage]
) -> list[list[Detection]]:
    """Weak detections too, so that they can be scored at any threshold."""
    detector = YoloDetector(_InTorch(network.eval(), info), -math.inf)
    return [detector.detect(read_image(image.path), None) for image in images]


class Fitting:
    def __init__(self, network: Yolo, info: YoloInfo, plan: Plan, checkpoint: Path) -> None:
        self._device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        self._network = network.to(self._device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._info, self._plan, self._checkpoint = info, plan, checkpoint
        kernels = [weights for weights in network.parameters() if weights.ndim > 1]
        others = [weights for weights in network.parameters() if weights.ndim == 1]
        groups = [
            {"params": kernels, "weight_decay": 0.05},
            {"params": others, "weight_decay": 0.0},
        ]
        self._optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)
        self._step, self.best_step, self._best_ap = 0, 0, -1.0
        self._best: dict[str, Tensor] = {}
        self._hard_spots: Floats = np.zeros((0, 4))
        if checkpoint.exists():
            self._restore()

    def run(self, progress: Callable[[int, str], None]) -> Yolo:
        """Returns the network, with the weights that had the best AP on the validation images."""
        plan, note = self._plan, ""
        checks = {
            math.ceil(plan.steps * (index + 1) / plan.validations)
            for index in range(plan.validations)
        }
        saves = sorted({*checks, *range(_SAVE_STEPS, plan.steps, _SAVE_STEPS)})
        for until in (step for step in saves if step > self._step):
            for batch, wanted in self._batches(until, self._hard_spots):
                step_loss = self._take_step(batch, wanted)
                progress(self._step, f"loss {step_loss:.2f}{note}")
            if self._step in checks:
                found = detect_all(self._network, self._info, plan.validation)
                ap = score(plan.validation, found, threshold=0.5).ap
                if ap >= self._best_ap:
                    self._best = {
                        name: value.clone() for name, value in self._network.state_dict().items()
                    }
                    self._best_ap, self.best_step = ap, self._step
                note = f", AP50 {ap:.3f} (best {self._best_ap:.3f})"
            self._save()
        self._network.load_state_dict(self._best)
        return self._network

    def _batches(self, until: int, hard_spots: Floats) -> Iterator[_Example]:
        """Made ahead by other threads: many for a GPU, which would otherwise wait for them."""
        workers = 1 if self._device.type == "cpu" else min(os.cpu_count() or 1, 8)
        with ThreadPoolExecutor(workers) as pool:
            ahead: deque[Future[_Example]] = deque()
            for step in range(self._step, until):
                ahead.append(pool.submit(self._batch, step, hard_spots))
                if len(ahead) > workers:
                    yield ahead.popleft().result()
            yield from (future.result() for future in ahead)

    def _batch(self, step: int, hard_spots: Floats) -> _Example:
        # Each step has its own stream, and the hard spots change only at a checkpoint, so a
        # resumed run draws what an unbroken one would.
        plan, rng = self._plan, stream(self._plan.seed, f"step {step}")
        batch = crops.batch(plan.training, plan.backgrounds, plan.batch, rng, hard_spots)
        return batch, targets(batch.labels, np.array(self._info.anchors_px), crops.SIDE_PX)

    def _take_step(self, batch: crops.Batch, heads: list[Floats]) -> float:
        plan, anchors_px = self._plan, np.array(self._info.anchors_px)
        share = (self._step + 1) / (plan.steps + 1)
        for group in self._optimiser.param_groups:
            group["lr"] = (
                plan.learning_rate * min(share / _WARM_UP, 1) * (1 + math.cos(math.pi * share)) / 2
            )
        wanted = [self._tensor(head) for head in heads]
        predicted = self._network.train()(self._tensor(batch.pixels))
        step_loss = loss(predicted, wanted, self._tensor(anchors_px).float())
        wrong = mistakes(predicted, wanted)
        hard = batch.spots_at(wrong[:, 1:])[(wrong[:, 0] > _HARD_SHARE) & (batch.spots[:, 0] >= 0)]
        self._hard_spots = np.vstack((self._hard_spots, hard))[-_MAX_HARD_SPOTS:]
        self._optimiser.zero_grad()
        step_loss.backward()
        torch.nn.utils.clip_grad_norm_(self._network.parameters(), 20.0)
        self._optimiser.step()
        self._step += 1
        return step_loss.item()

    def _tensor(self, array: Floats | Pixels) -> Tensor:
        return torch.from_numpy(array).to(self._device)

    def _save(self) -> None:
        progress = torch.tensor([self._step, self.best_step, self._best_ap], dtype=torch.float64)
        parts = {
            "now": self._network.state_dict(),
            "best": self._best,
            "run": {"progress": progress, "hard_spots": torch.from_numpy(self._hard_spots)},
        }
        parts |= {
            str(index): state for index, state in self._optimiser.state_dict()["state"].items()
        }
        flat = {
            f"{part}/{name}": value.cpu().contiguous()
            for part, values in parts.items()
            for name, value in values.items()
        }
        unfinished = self._checkpoint.with_suffix(".part")
        save_file(flat, unfinished)
        unfinished.replace(self._checkpoint)

    def _restore(self) -> None:
        parts: dict[str, dict[str, Tensor]] = {}
        for key, value in load_file(self._checkpoint).items():
            part, name = key.split("/")
            # The fused optimiser takes its moments to be laid out as the weights are.
            parts.setdefault(part, {})[name] = value.clone(
                memory_format=torch.channels_last if value.ndim == 4 else torch.contiguous_format
            )
        run = parts.pop("run")
        step, best_step, self._best_ap = run["progress"].tolist()
        self._hard_spots = run["hard_spots"].numpy()
        self._step, self.best_step, self._best = int(step), int(best_step), parts.pop("best", {})
        self._network.load_state_dict(parts.pop("now"))
        moments = {int(index): state for index, state in parts.items()}
        self._optimiser.load_state_dict(self._optimiser.state_dict() | {"state": moments})
