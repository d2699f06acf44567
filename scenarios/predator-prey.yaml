format: 1
description: Seven predators close in on three faster, scripted prey.
family: predator-prey
agents: 7
agents_seen: 3
prey: 3
horizon: 25
continuous: true
