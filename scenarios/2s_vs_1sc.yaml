format: 1
description: Two stalkers take turns to draw a spine crawler's fire (SMAClite).
family: combat
horizon: 150
terrain_preset: PENTAGON
groups:
  - {faction: ENEMY, x: 13.92, y: 20.04, units: {SPINE_CRAWLER: 1}}
  - {faction: ALLY, x: 11.12, y: 10.34, units: {STALKER: 1}}
  - {faction: ALLY, x: 16.98, y: 10.37, units: {STALKER: 1}}
attack_point: [13.92, 20.04]
ally_has_shields: true
enemy_has_shields: false
