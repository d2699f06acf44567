format: 1
description: Does ATOM's attention beat MADDPG on navigation?
scenarios: [navigation]
budgets: atom
baseline: maddpg
pictures: 3
tournament_seeds: 1000
conditions:
  maddpg:
  atom:
