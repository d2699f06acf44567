format: 1
description: Does modelling help IPPO and IQL as it does MAPPO?
scenarios: [spread]
budgets: thesis
baseline: mappo
conditions:
  mappo:
  mappo-am:
  ippo:
  ippo-am: {baseline: ippo}
  iql:
  iql-am: {baseline: iql}
