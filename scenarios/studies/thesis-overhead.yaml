format: 1
description: How much longer does training take with each target?
scenarios: [spread]
budgets: thesis
baseline: mappo
tournament_seeds: 0
conditions:
  mappo:
  model:
    algo: mappo-am
    grid:
      targets: [[rewards], [obs], [actions], [actions, obs, rewards]]
