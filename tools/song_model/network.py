"""The song network: a spectrogram seen as rows and as pitches, with dual-path LSTMs between.

1. Two convolutions describe each row.
2. Rows at multiples of each of 160 pitches are gathered (harmonic stacking: Bittner et al., ISMIR
   2017), so that convolutions over pitch and time see a note's glide at any pitch.
3. Patches of rows and of pitches become tokens. LSTMs run along time and across the tokens in
   turn (Luo, Chen and Yoshioka, ICASSP 2020), and so judge timbre and rhythm.
4. The tokens gate the pitches and the rows. Pitches return to the rows through harmonic combs,
   and a softmax over the stems gives masks for the mid and for the side.

Images are `(batch, frames, rows or pitches, channels)`, which is the fastest order on a CPU.
"""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import relu

from workbench.core.song import STEMS
from workbench.core.song.features import BIN_HZ, FEATURES, ROW_EDGES, ROW_WIDTHS, ROWS, row_of_bins

PITCHES_HZ = np.concatenate([30 * 2 ** (np.arange(32) / 24), 75.6 * 2 ** (np.arange(128) / 36)])
GATHERED = (0.5, 1, 1.5, 2, 2.5, 3, 4, 5, 6, 7, 8, 9, 10, 12)  # multiples of the pitch
COMBS = ((1, 1), (2, 2), (3, 4), (5, 8), (9, 24), (1, 3), (1, 8), (1, 24))  # harmonics, from and to
ROW_PATCHES = ((64, 8), (192, 16), (128, 16))  # (rows, rows in each token)
PITCH_PATCH = 16
PATCH_FRAMES = 2


def gathered_rows() -> Tensor:
    """The row nearest to each multiple of each pitch, pitch by pitch."""
    bins = np.rint(np.outer(PITCHES_HZ, GATHERED) / BIN_HZ).astype(int)
    return torch.from_numpy(row_of_bins(bins.max() + 1)[bins].ravel())


def harmonic_combs() -> Tensor:
    """`(combs, pitches, rows)`: a bump on each harmonic, as wide as a partial or a pitch step."""
    centres = ROW_EDGES[:-1] + (ROW_WIDTHS - 1) / 2
    combs = np.zeros((len(COMBS), len(PITCHES_HZ), ROWS), np.float32)
    for comb, (first, last) in zip(combs, COMBS, strict=True):
        for harmonic in range(first, last + 1):
            place = harmonic * PITCHES_HZ[:, None] / BIN_HZ
            width = np.hypot(0.9, 0.008 * place)
            comb += np.exp(-0.5 * ((centres - place) / width) ** 2) * (ROW_WIDTHS <= 2)
    combs[combs < 1e-3] = 0
    return torch.from_numpy(combs / np.sqrt(np.maximum(combs.sum(axis=1, keepdims=True), 1)) / 2)


class Convolution(nn.Conv2d):
    """A 3 x 3 convolution of a channels-last image, dilated in time.

    PyTorch trains dilated convolutions at half speed, so `dilation` frames are laid end to end
    instead. A frame's top row then touches the next one's bottom row, which does no harm.
    """

    def __init__(self, inputs: int, outputs: int, dilation: int = 1) -> None:
        super().__init__(inputs, outputs, 3, padding=1)
        self.joined = dilation

    def forward(self, image: Tensor) -> Tensor:
        batch, _, rows, channels = image.shape
        joined = image.reshape(batch, -1, self.joined * rows, channels).permute(0, 3, 1, 2)
        result = super().forward(joined).permute(0, 2, 3, 1)
        return result.reshape(batch, -1, rows, self.out_channels)


class Patches(nn.Module):
    """Turns patches of an image into tokens, and tokens back into an image."""

    def __init__(self, height: int, inputs: int, outputs: int, width: int) -> None:
        super().__init__()
        self.height, self.outputs = height, outputs
        self.encoder = nn.Linear(PATCH_FRAMES * height * inputs, width)
        self.decoder = nn.Linear(width, PATCH_FRAMES * height * outputs)

    def encode(self, image: Tensor) -> Tensor:
        batch, _, rows, channels = image.shape
        shape = (batch, -1, PATCH_FRAMES, rows // self.height, self.height * channels)
        return self.encoder(image.reshape(shape).transpose(2, 3).flatten(3))

    def decode(self, tokens: Tensor) -> Tensor:
        batch, _, count, _ = tokens.shape
        patches = self.decoder(tokens).unflatten(3, (PATCH_FRAMES, self.height * self.outputs))
        return patches.transpose(2, 3).reshape(batch, -1, count * self.height, self.outputs)


class Recurrence(nn.Module):
    """A residual bidirectional LSTM along the first axis of `(steps, sequences, width)`."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.lstm = nn.LSTM(width, width // 2, bidirectional=True)
        self.projection = nn.Linear(width, width)

    def forward(self, tokens: Tensor) -> Tensor:
        return tokens + self.projection(self.lstm(self.norm(tokens))[0])


class SongNetwork(nn.Module):
    """Features `(batch, frames, ROWS, FEATURES)`, to masks. Four must divide the frames."""

    def __init__(self, rows: int = 16, pitches: int = 24, width: int = 64, blocks: int = 3) -> None:
        super().__init__()
        self.register_buffer("gathered", gathered_rows(), persistent=False)
        self.register_buffer("combs", harmonic_combs(), persistent=False)
        self.row_input = Convolution(FEATURES, rows)
        self.row_position = nn.Parameter(torch.zeros(ROWS, rows))
        self.row_context = Convolution(rows, rows, 2)

        self.to_gather = nn.Linear(rows, 4)
        self.pitch_input = nn.Linear(4 * len(GATHERED), pitches)
        self.pitch_position = nn.Parameter(torch.zeros(len(PITCHES_HZ), pitches))
        self.pitch_context = nn.ModuleList(Convolution(pitches, pitches, d) for d in (1, 4))

        self.row_patches = nn.ModuleList(Patches(h, rows, rows, width) for _, h in ROW_PATCHES)
        self.pitch_patches = Patches(PITCH_PATCH, pitches, pitches, width)
        self.token_counts = [count // height for count, height in ROW_PATCHES]
        self.token_counts.append(len(PITCHES_HZ) // PITCH_PATCH)
        self.token_position = nn.Parameter(0.1 * torch.randn(sum(self.token_counts), width))
        self.across = nn.ModuleList(Recurrence(width) for _ in range(blocks))
        self.along = nn.ModuleList(Recurrence(width) for _ in range(blocks))
        self.token_norm = nn.LayerNorm(width)

        self.pitch_output = Convolution(pitches, pitches, 2)
        self.to_combs = nn.Linear(pitches, len(COMBS))
        self.from_combs = nn.Linear(len(COMBS), rows, bias=False)
        self.row_output = Convolution(rows, rows)
        self.row_logits = nn.Linear(rows, 2 * len(STEMS))
        self.token_logits = nn.Linear(width, 2 * len(STEMS))
        heights = torch.tensor([h for count, h in ROW_PATCHES for _ in range(count // h)])
        self.register_buffer("token_of_row", torch.repeat_interleave(heights), persistent=False)

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """Masks `(batch, mid and side, stems, frames, ROWS)`, and the last hidden image."""
        batch = features.shape[0]
        rows = relu(self.row_input(features) + self.row_position)
        rows = rows + relu(self.row_context(rows))

        harmonics = self._gather(self.to_gather(rows))
        pitches = relu(self.pitch_input(harmonics) + self.pitch_position)
        for convolution in self.pitch_context:
            pitches = pitches + relu(convolution(pitches))

        groups = rows.split([count for count, _ in ROW_PATCHES], dim=2)
        tokens = [p.encode(group) for p, group in zip(self.row_patches, groups, strict=True)]
        tokens = torch.cat([*tokens, self.pitch_patches.encode(pitches)], dim=2)
        tokens = self._dual_path(tokens + self.token_position)
        *row_tokens, pitch_tokens = tokens.split(self.token_counts, dim=2)

        pitches = relu(pitches + self.pitch_patches.decode(pitch_tokens))
        saliences = relu(self.to_combs(relu(self.pitch_output(pitches))))
        saliences = saliences.flatten(0, 1).permute(2, 0, 1).contiguous()
        combed = torch.bmm(saliences, self.combs).flatten(1).T
        combed = self.from_combs(combed).reshape(batch, -1, ROWS, rows.shape[3])

        decoded = [p.decode(group) for p, group in zip(self.row_patches, row_tokens, strict=True)]
        rows = relu(rows + combed + torch.cat(decoded, dim=2))
        hidden = rows + relu(self.row_output(rows))

        # Tokens also vote directly, which lets them silence a stem that the song lacks.
        votes = self.token_logits(tokens).permute(0, 3, 1, 2).index_select(3, self.token_of_row)
        logits = self.row_logits(hidden).permute(0, 3, 1, 2).contiguous()
        logits = logits.reshape(batch, 2 * len(STEMS), -1, PATCH_FRAMES, ROWS) + votes.unsqueeze(3)
        logits = logits.reshape(batch, 2, len(STEMS), -1, ROWS).float()
        # ONNX Runtime's own softmax is slow along an inner axis.
        odds = (logits - logits.detach().amax(dim=2, keepdim=True)).exp()
        return odds / odds.sum(dim=2, keepdim=True), hidden

    def _gather(self, rows: Tensor) -> Tensor:
        batch, _, _, channels = rows.shape
        # With rows first, gathering copies long runs of memory.
        by_row = rows.permute(2, 0, 1, 3).reshape(ROWS, -1)
        shape = (len(PITCHES_HZ), len(GATHERED), batch, -1, channels)
        return (
            by_row.index_select(0, self.gathered).reshape(shape).permute(2, 3, 0, 1, 4).flatten(3)
        )

    def _dual_path(self, tokens: Tensor) -> Tensor:
        batch, _, count, width = tokens.shape
        tokens = tokens.transpose(0, 1)  # (steps, batch, tokens, width)
        for across, along in zip(self.across, self.along, strict=True):
            tokens = across(tokens.transpose(0, 2).reshape(count, -1, width))
            tokens = tokens.reshape(count, batch, -1, width).transpose(0, 2)
            tokens = along(tokens.reshape(-1, batch * count, width))
            tokens = tokens.reshape(-1, batch, count, width)
        return self.token_norm(tokens.transpose(0, 1))
