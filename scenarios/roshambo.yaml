format: 1
description: Repeated rock, paper, scissors, in which reading the opponent is the whole game.
family: roshambo
horizon: 100
training:
  horizon: 600  # long enough for slight leanings to show
  episodes: 96
  steps: 4000000
  gamma: 0.3
  critic: local
  population_size: 0  # self-play only ever learns to throw at random
  epochs: 1
  minibatches: 24
  learning_rate: 0.002
