"""Spectrogram factorizations, V ≈ W H.

V is (bins, frames). The dictionary W is (bins, components), and its columns are called atoms. The
activations H are (components, frames). In equations, `*`, `/` and `^` act on each element, a space
is a matrix product, `'` is the transpose, and 1 is a matrix of ones.

`descent` has the update rules, `nmf` the public solver, `stages` its way from coarse to fine, and
`kernel` the fast inner loop.
"""
