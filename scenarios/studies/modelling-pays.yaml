format: 1
description: With a pool of unlike partners, what do memory and a model gain of what an oracle does?
scenarios: [overcooked-ring, roshambo]
baseline: no-memory
measure: co-players
test_episodes: 500
tournament_seeds: 0
budgets:
  reduced:
    scenarios:
      overcooked-ring:
        pool: [scripted, scripted-onions, scripted-dishes, scripted-clockwise, scripted-slow]
        steps: 2e6
        episodes: 64
        epochs: 3
        minibatches: 8
        gamma: 0.99
        gae_lambda: 0.95
        entropy: 0.03
        learning_rate: 2e-3
      roshambo:
        pool: [scripted, scripted-cycle, scripted-copy, scripted-beat]
        steps: 3e5
        episodes: 48
        minibatches: 8
        gamma: 0.3
        critic: local
conditions:
  no-memory: {algo: mappo}
  memory: {algo: mappo, settings: {history: true}}
  model:
    algo: mappo-am
    settings: {history: true, share_model: true, model_batch_size: 512, model_learning_rate: 3e-3}
  oracle: {algo: mappo, settings: {oracle: true}}
