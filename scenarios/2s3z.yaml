format: 1
description: Two stalkers and three zealots meet their equals (SMAClite).
family: combat
horizon: 150
terrain_preset: SIMPLE
groups:
  - {faction: ALLY, x: 9, y: 16, units: {STALKER: 2, ZEALOT: 3}}
  - {faction: ENEMY, x: 23, y: 16, units: {STALKER: 2, ZEALOT: 3}}
attack_point: [9, 16]
ally_has_shields: true
enemy_has_shields: true
num_unit_types: 2
unit_type_ids: {STALKER: 0, ZEALOT: 1}
