format: 1
description: Twenty-seven marines face thirty (SMAClite).
family: combat
horizon: 150
terrain_preset: SIMPLE
groups:
  - {faction: ALLY, x: 9, y: 16, units: {MARINE: 27}}
  - {faction: ENEMY, x: 23, y: 16, units: {MARINE: 30}}
attack_point: [9, 16]
ally_has_shields: false
enemy_has_shields: false
