format: 1
description: How large should the latent be? Plain MAPPO stands for size 0.
scenarios: [spread, mmm2]
budgets: thesis
baseline: mappo
conditions:
  mappo:
  latent:
    algo: mappo-am
    settings: {targets: [actions], action_loss: kl}
    grid:
      latent_size: [4, 10, 16, 32, 64]
