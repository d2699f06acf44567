format: 1
description: Twenty zerglings and four banelings meet their equals (SMAClite).
family: combat
horizon: 150
terrain_preset: OCTAGON
groups:
  - {faction: ENEMY, x: 16, y: 24, units: {BANELING: 4}}
  - {faction: ENEMY, x: 16, y: 21, units: {ZERGLING: 20}}
  - {faction: ALLY, x: 16, y: 11, units: {ZERGLING: 20}}
  - {faction: ALLY, x: 16, y: 8, units: {BANELING: 4}}
attack_point: [16, 8]
ally_has_shields: false
enemy_has_shields: false
num_unit_types: 2
unit_type_ids: {BANELING: 0, ZERGLING: 1}
