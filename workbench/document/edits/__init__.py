"""Changes to a version. Each takes one and returns another, and none needs a fit.

What they leave out of date is found by `Version.next_to_fit`, and fitted by `fitting`.
"""
