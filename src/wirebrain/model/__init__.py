"""A model is an encoder and a brain. Here are the recipes that make one, and its scores."""
