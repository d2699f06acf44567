format: 1
description: Is a variational encoder, or LIAM's recurrent one, better than the plain autoencoder?
scenarios: [spread, foraging]
budgets: thesis
baseline: mappo
conditions:
  mappo:
  plain: {algo: mappo-am}
  variational: {algo: mappo-vae, baseline: plain}
  liam: {algo: mappo-liam, baseline: plain}
