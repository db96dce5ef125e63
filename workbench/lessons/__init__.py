"""The papers' experiments, computed when they are opened.

Each name here has its text in resources/lessons/NAME.toml, and a module that lists its EXPERIMENTS.
"""

NAMES = (
    "piano-notes",
    "nmf-pca-ica",
    "sound-objects",
    "group-sparsity",
    "online-dictionary",
    "hidden-dependence",
    "inpainting",
    "wave-plate",
    "next-door",
    "l1-landscape",
    "phase-diagram",
    "dictionary-recovery",
    "synthesis-analysis",
)
