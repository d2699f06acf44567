"""Tests of a policy's explanations: does it use its latent, and are its beliefs true?"""
