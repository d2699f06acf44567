"""Networks over tensors [R, N, ...]: R moments, each with the N seats in training.

All seats go through one call whether or not they share weights, and only the actors in `messages`
mix them.
"""
