"""Training a recipe: its nets, their early stopping and calibration, and their score."""
