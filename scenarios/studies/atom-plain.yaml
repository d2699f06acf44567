format: 1
description: Does ATOM beat MADDPG with the paper's critic and raw observations?
scenarios: [navigation]
budgets: atom
baseline: maddpg
settings: {critic: joint, geometry: false}
pictures: 3
conditions:
  maddpg:
  atom:
