format: 1
description: Six zealots hold a narrow pass against 24 zerglings (SMAClite).
family: combat
horizon: 150
terrain_preset: CORRIDOR
groups:
  - {faction: ENEMY, x: 27.91, y: 28.24, units: {ZERGLING: 24}}
  - {faction: ALLY, x: 19.04, y: 19.12, units: {ZEALOT: 6}}
attack_point: [4.47, 4.33]
ally_has_shields: true
enemy_has_shields: false
