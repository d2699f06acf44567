format: 1
description: One cook is near the onions, the other near the hatch (Overcooked).
family: overcooked
kitchen: |
  XXXXXXXXX
  O XSXOX S
  X   P 1 X
  X2  P   X
  XXXDXDXXX
horizon: 400
training: {steps: 1_000_000}
