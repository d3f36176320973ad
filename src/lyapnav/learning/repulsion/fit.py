"""Fitting the autoencoder, and then the MLP that reads its code."""

import numpy as np
import torch
from tqdm import trange

from lyapnav.learning.export import perceptron, to_network
from lyapnav.refinement.history import CONTEXT, HISTORY, Inputs
from lyapnav.refinement.learned import OUTPUTS, Model, combine

CODE = 16
BATCH = 256
PRETRAINING = 0.08  # the share of the steps that train the autoencoder alone
RECONSTRUCTION = 0.02  # the weight of its loss afterwards, when the MLP's error shapes the encoder too


def fit(inputs: Inputs, labels: np.ndarray, steps: int, seed: int) -> Model:
    torch.set_num_threads(1)  # The networks are too small to gain from more, and one thread is reproducible.
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    encoder, decoder = perceptron([HISTORY, 64, CODE]), perceptron([CODE, 64, HISTORY])
    head = perceptron([CODE + CONTEXT, 96, 64, OUTPUTS])
    optimiser = torch.optim.AdamW(
        torch.nn.ModuleList([encoder, decoder, head]).parameters(), weight_decay=0.05, fused=True
    )
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 4e-3, steps, pct_start=0.15, final_div_factor=30)
    useful = np.flatnonzero(inputs.history.any(axis=(1, 2)) | inputs.context[..., :-2].any(axis=(1, 2)))
    for step in trange(steps, desc="repulsion", unit="step"):
        rows = useful[rng.integers(len(useful), size=BATCH)]
        history, context, guesses, label = (torch.from_numpy(array[rows]) for array in (*inputs, labels))
        code = encoder(history)
        loss = RECONSTRUCTION * torch.nn.functional.mse_loss(decoder(code), history)
        if step >= PRETRAINING * steps:
            loss = loss + (combine(head(torch.cat([code, context], 2)), guesses) - label).abs().mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
    return Model(to_network(encoder), to_network(head), {})
