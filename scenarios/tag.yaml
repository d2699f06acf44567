format: 1
description: Three slow chasers hunt a fast runner among obstacles (MPE simple tag).
family: tag
chasers: 3
runners: 1
obstacles: 2
horizon: 25
continuous: false
