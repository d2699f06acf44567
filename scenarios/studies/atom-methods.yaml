format: 1
description: How does ATOM compare with MADDPG, PR2, ACML and ATOC on the paper's three tasks?
scenarios: [navigation, meetup, predator-prey]
budgets: atom
baseline: maddpg
pictures: 3
conditions:
  maddpg:
  atom:
  pr2: {settings: {critic: local}}  # it has no central critic, under any budget
  acml:
  atoc:
