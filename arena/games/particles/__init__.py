"""Discs pushed about a plane, with the physics of the Multi-Agent Particle Environments."""
