format: 1
description: Is KL from the others' distributions a better loss than cross-entropy on their actions?
scenarios: [spread, foraging, foraging-rivals, foraging-partial, 2s3z, mmm2]
budgets: thesis
baseline: mappo
conditions:
  mappo:
  actions-ce: {algo: mappo-am, settings: {targets: [actions], action_loss: cross-entropy}}
  actions-kl:
    algo: mappo-am
    settings: {targets: [actions], action_loss: kl}
    baseline: actions-ce
