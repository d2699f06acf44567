# The stock units, with the fields of a unit file.
MARINE:
  hp: 45
  armor: 0
  damage: 6
  cooldown: 0.61
  attack_range: 5
  speed: 3.15
  size: 0.75
  attributes: [LIGHT, BIOLOGICAL]
  valid_targets: [GROUND, AIR]
MARAUDER:
  hp: 125
  armor: 1
  damage: 10
  bonuses: {ARMORED: 10}
  cooldown: 1.07
  attack_range: 6
  speed: 3.15
  size: 1.125
  attributes: [ARMORED, BIOLOGICAL]
  valid_targets: [GROUND]
MEDIVAC:
  hp: 150
  armor: 1
  energy: 200
  starting_energy: 50
  damage: 0
  cooldown: 0
  attack_range: 4
  speed: 3.5
  size: 1.5
  attributes: [ARMORED, MECHANICAL]
  plane: AIR
  valid_targets: [GROUND]
  combat_type: HEALING
  targeter: HEAL
ZEALOT:
  hp: 100
  shield: 50
  armor: 1
  damage: 8
  attacks: 2
  cooldown: 0.86
  attack_range: MELEE
  speed: 3.15
  size: 1
  attributes: [LIGHT, BIOLOGICAL]
  valid_targets: [GROUND]
STALKER:
  hp: 80
  shield: 80
  armor: 1
  damage: 13
  bonuses: {ARMORED: 5}
  cooldown: 1.34
  attack_range: 6
  speed: 4.13
  size: 1.25
  attributes: [ARMORED, MECHANICAL]
  valid_targets: [GROUND, AIR]
COLOSSUS:
  hp: 200
  shield: 150
  armor: 1
  damage: 10
  attacks: 2
  bonuses: {LIGHT: 5}
  cooldown: 1.07
  attack_range: 7
  speed: 3.15
  size: 2
  attributes: [ARMORED, MECHANICAL, MASSIVE]
  valid_targets: [GROUND]
  targeter: LASER_BEAM
  targeter_kwargs: {width: 2.8, height: 0.3}
ZERGLING:
  hp: 35
  hp_regen: 0.38
  armor: 0
  damage: 5
  cooldown: 0.497
  attack_range: MELEE
  speed: 4.13
  size: 0.75
  attributes: [LIGHT, BIOLOGICAL]
  valid_targets: [GROUND]
BANELING:
  hp: 30
  hp_regen: 0.38
  armor: 0
  damage: 80
  cooldown: 1
  attack_range: 0.25
  speed: 3.15
  size: 0.75
  attributes: [BIOLOGICAL]
  valid_targets: [GROUND]
  targeter: KAMIKAZE
  targeter_kwargs: {radius: 2.2}
SPINE_CRAWLER:
  hp: 300
  hp_regen: 0.38
  armor: 2
  damage: 25
  bonuses: {ARMORED: 5}
  cooldown: 1.32
  attack_range: 7
  minimum_scan_range: 10
  speed: 0
  size: 1
  attributes: [ARMORED, BIOLOGICAL, STRUCTURE]
  valid_targets: [GROUND]
