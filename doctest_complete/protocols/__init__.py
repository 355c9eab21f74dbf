"""What the engine asks of a model and of a runner."""
