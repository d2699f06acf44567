format: 1
description: Which of the others' actions, observations and rewards are worth predicting?
scenarios: [spread]
budgets: thesis
baseline: mappo
conditions:
  mappo:
  kl:
    algo: mappo-am
    settings: {action_loss: kl}
    grid:
      targets: &with-actions [[actions], [actions, obs], [actions, rewards], [actions, obs, rewards]]
  ce:
    algo: mappo-am
    settings: {action_loss: cross-entropy}
    grid:
      targets: *with-actions
  # Without actions among the targets, the two losses are one.
  only:
    algo: mappo-am
    grid:
      targets: [[obs], [rewards], [obs, rewards]]
