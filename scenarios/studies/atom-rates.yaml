format: 1
description: Which learning rate suits ATOM, and which MADDPG? Both try the same four.
scenarios: [navigation]
budgets: atom
baseline: maddpg-0.004
tournament_seeds: 0
conditions:
  maddpg:
    grid: &rates {learning_rate: [2e-3, 4e-3, 8e-3, 1.6e-2]}
  atom:
    grid: *rates
