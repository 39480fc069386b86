"""ChoiceGP and the optimiser built on it: data and a seed in, results out.

This module holds the plain values, and importing it does not import torch. The verbs are in
`choicebo_engine.optimiser`, and the BoTorch model is in `choicebo_engine.model`.
"""
