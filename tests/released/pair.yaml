format: 1
description: Two players, heavy food, short sight.
family: foraging
rows: 6
columns: 6
players: 2
sight: 3
