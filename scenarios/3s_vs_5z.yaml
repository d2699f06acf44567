format: 1
description: Three stalkers must keep five zealots at a distance (SMAClite).
family: combat
horizon: 150
terrain_preset: ALL_GREEN
groups:
  - {faction: ALLY, x: 9, y: 16, units: {STALKER: 3}}
  - {faction: ENEMY, x: 23, y: 16, units: {ZEALOT: 5}}
attack_point: [9, 16]
ally_has_shields: true
enemy_has_shields: true
