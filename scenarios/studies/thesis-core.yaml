format: 1
description: Does modelling the others help MAPPO on spread, and with which loss and targets?
scenarios: [spread]
budgets: thesis
baseline: mappo
tournament_seeds: 1000
conditions:
  mappo:
  actions-kl: {algo: mappo-am, settings: {targets: [actions], action_loss: kl}}
  actions-ce: {algo: mappo-am, settings: {targets: [actions], action_loss: cross-entropy}}
  actions+rewards: {algo: mappo-am, settings: {targets: [actions, rewards], action_loss: kl}}
