format: 1
description: Three players gather food, some too heavy for one (level-based foraging).
family: foraging
rows: 10
columns: 10
players: 3
foods: 3
common_reward: true
horizon: 50
