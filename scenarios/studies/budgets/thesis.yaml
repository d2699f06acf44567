# The budgets of the agent-modelling thesis's studies.
reduced: &reduced
  seeds: 5
  scenarios:
    spread: {steps: 3e6, gamma: 0.9}
    foraging: &foraging {steps: 2e6, episodes: 128}
    foraging-rivals: *foraging
    foraging-partial: {steps: 3e6, episodes: 128}
    2s3z: &combat {steps: 7e5, episodes: 128, gamma: 0.99, gae_lambda: 0.9, learning_rate: 2e-3}
    mmm2: {<<: *combat, steps: 1.5e6}
unscaled: {<<: *reduced, settings: {latent_scale: 1}}
paper:
  seeds: 5
  base: mappo-thesis
  settings:
    steps: 2e7
    latent_scale: 1
    share_model: false
    model_learning_rate: 5e-4
    model_steps: 10
    model_batch_size: 64
