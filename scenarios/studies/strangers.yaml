format: 1
description: Do modelling and attention help with strangers, in cross-play?
scenarios: [spread, foraging]
budgets: thesis
baseline: mappo
tournament_seeds: 600
# One learner for all, so that only the model and the actor differ.
conditions:
  mappo: {settings: {actor: mlp}}  # ATOM's actor has no memory, so none may
  modelling: {algo: mappo-am, settings: {actor: mlp}}
  attention: {algo: atom-ppo}
  both: {algo: atom-ppo, settings: {model: autoencoder}}
