format: 1
description: Seven agents, seeing only their neighbours, cover seven landmarks.
family: navigation
agents: 7
agents_seen: 3
landmarks: 7
landmarks_seen: 4
horizon: 25
continuous: true
