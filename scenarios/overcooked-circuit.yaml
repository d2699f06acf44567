format: 1
description: Passing onions over a long counter beats walking round it (Overcooked).
family: overcooked
kitchen: |
  XXXPPXXX
  X  2   X
  D XXXX S
  X  1   X
  XXXOOXXX
horizon: 400
training: {steps: 3_000_000}
