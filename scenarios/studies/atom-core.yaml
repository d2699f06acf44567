format: 1
description: Does ATOM's attention beat MADDPG on navigation?
scenarios: [navigation]
budgets: atom
settings: {learning_rate: 8e-3}  # the best for both in atom-rates
baseline: maddpg
pictures: 3
tournament_seeds: 1000
conditions:
  maddpg:
  atom:
