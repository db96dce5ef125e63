"""The papers' experiments, computed on the spot. A new lesson is a file, a text and a name here."""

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
