format: 1
description: Foraging in which players see only two cells each way.
family: foraging
rows: 10
columns: 10
players: 3
foods: 3
sight: 2
common_reward: true
horizon: 50
