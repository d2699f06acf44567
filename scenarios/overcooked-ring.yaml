format: 1
description: Two cooks must agree which way to go round a counter (Overcooked).
family: overcooked
kitchen: |
  XXXPX
  X 1 P
  D2X X
  O   X
  XOSXX
horizon: 400
