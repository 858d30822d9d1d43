"""Retraining, for every task: approved work, a recipe, a run folder, and figures on held-out subjects."""
