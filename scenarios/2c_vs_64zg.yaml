format: 1
description: Two colossi hold a ravine against 64 zerglings (SMAClite).
family: combat
horizon: 150
terrain_preset: RAVINE
groups:
  - {faction: ALLY, x: 16, y: 16, units: {COLOSSUS: 2}}
  - {faction: ENEMY, x: 16, y: 9, units: {ZERGLING: 64}}
attack_point: [16, 16]
ally_has_shields: true
enemy_has_shields: false
