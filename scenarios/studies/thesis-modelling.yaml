format: 1
description: Does modelling the others' actions help MAPPO, across the thesis's six scenarios?
scenarios: [spread, foraging, foraging-rivals, foraging-partial, 2s3z, mmm2]
budgets: thesis
baseline: mappo
conditions:
  mappo:
  actions-kl: {algo: mappo-am, settings: {targets: [actions], action_loss: kl}}
