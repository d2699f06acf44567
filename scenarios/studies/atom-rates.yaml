format: 1
description: Would another learning rate change what atom-core finds? Both conditions try three.
scenarios: [navigation]
budgets: atom
baseline: maddpg-0.004
tournament_seeds: 0
conditions:
  maddpg:
    grid: &rates {learning_rate: [2e-3, 4e-3, 8e-3]}
  atom:
    grid: *rates
