format: 1
description: Would another learning rate change what thesis-core finds? Every condition tries three.
scenarios: [spread]
budgets: thesis
baseline: mappo-0.003
tournament_seeds: 0
conditions:
  mappo:
    grid: &rates {learning_rate: [1.5e-3, 3e-3, 6e-3]}
  actions-kl:
    algo: mappo-am
    settings: {targets: [actions], action_loss: kl}
    grid: *rates
  actions-ce:
    algo: mappo-am
    settings: {targets: [actions], action_loss: cross-entropy}
    grid: *rates
  actions+rewards:
    algo: mappo-am
    settings: {targets: [actions, rewards], action_loss: kl}
    grid: *rates
