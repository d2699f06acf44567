format: 1
description: Marines, marauders and a medivac are outnumbered ten to twelve (SMAClite).
family: combat
horizon: 150
terrain_preset: SIMPLE
groups:
  - {faction: ALLY, x: 9, y: 16, units: {MEDIVAC: 1, MARINE: 7, MARAUDER: 2}}
  - {faction: ENEMY, x: 23, y: 16, units: {MEDIVAC: 1, MARINE: 8, MARAUDER: 3}}
attack_point: [9, 16]
ally_has_shields: false
enemy_has_shields: false
num_unit_types: 3
unit_type_ids: {MARAUDER: 0, MARINE: 1, MEDIVAC: 2}
