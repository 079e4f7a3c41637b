"""A simulated night: a scripted host and model, played through the real service."""
