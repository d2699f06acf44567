format: 1
description: One cook has the supplies, the other the pots (Overcooked).
family: overcooked
kitchen: |
  XXXPX
  O X1P
  O2X X
  D X X
  XXXSX
horizon: 400
training: {steps: 1_000_000}
