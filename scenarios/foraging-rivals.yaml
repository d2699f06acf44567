format: 1
description: Foraging in which each player keeps only its own share of the food.
family: foraging
rows: 10
columns: 10
players: 3
foods: 3
common_reward: false
horizon: 50
