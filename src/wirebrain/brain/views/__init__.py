"""Layers, neurons and connections: the views through which a brain is read and edited."""
