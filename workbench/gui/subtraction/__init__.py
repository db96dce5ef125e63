"""The controls of the steps that subtract a modelled sound."""
