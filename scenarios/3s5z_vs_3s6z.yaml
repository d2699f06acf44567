format: 1
description: Three stalkers and five zealots are one zealot short (SMAClite).
family: combat
horizon: 150
terrain_preset: SIMPLE
groups:
  - {faction: ALLY, x: 9, y: 16, units: {STALKER: 3, ZEALOT: 5}}
  - {faction: ENEMY, x: 23, y: 16, units: {STALKER: 3, ZEALOT: 6}}
attack_point: [9, 16]
ally_has_shields: true
enemy_has_shields: true
num_unit_types: 2
unit_type_ids: {STALKER: 0, ZEALOT: 1}
