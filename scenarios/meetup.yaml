format: 1
description: Seven agents, seeing only their neighbours, gather at any one landmark.
family: meetup
agents: 7
agents_seen: 3
landmarks: 7
landmarks_seen: 4
horizon: 25
continuous: true
