"""Finding users' own methods, and loading their code only when one is chosen or run."""
