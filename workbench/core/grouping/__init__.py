"""Grouping a factorization's components into sources, and labelling them.

`profiles` summarises each component. `measures` describe one component and `traits` compare two.
`network` or `automatic` turns those into distances, which `automatic` clusters.
"""
