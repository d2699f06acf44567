format: 1
description: Does the size of the latent matter?
scenarios: [spread, pair.yaml]
baseline: mappo
conditions:
  mappo:
  latent:
    algo: mappo-am
    settings: {action_loss: kl}
    grid: {latent_size: [4, 32]}
budgets:
  quick:
    seeds: 3
    settings: {steps: 1e6}
    scenarios: {spread: {gamma: 0.9}}
  full: {base: mappo-thesis, seeds: 10}
