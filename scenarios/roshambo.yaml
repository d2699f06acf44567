format: 1
description: Repeated rock, paper, scissors, in which reading the opponent is the whole game.
family: roshambo
horizon: 100
