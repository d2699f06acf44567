format: 1
description: Two cooks share one pot in a tiny kitchen (Overcooked).
family: overcooked
kitchen: |
  XXPXX
  O  2O
  X1  X
  XDXSX
horizon: 400
training: {steps: 1_000_000}
