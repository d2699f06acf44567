format: 1
description: Three agents cover three landmarks without colliding (MPE simple spread).
family: spread
agents: 3
horizon: 25
continuous: false
