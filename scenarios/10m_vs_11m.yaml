format: 1
description: Ten marines face eleven (SMAClite).
family: combat
horizon: 150
terrain_preset: SIMPLE
groups:
  - {faction: ALLY, x: 9, y: 16, units: {MARINE: 10}}
  - {faction: ENEMY, x: 23, y: 16, units: {MARINE: 11}}
attack_point: [9, 16]
ally_has_shields: false
enemy_has_shields: false
