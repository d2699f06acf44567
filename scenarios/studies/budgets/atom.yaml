# The budgets of the ATOM paper's studies. Its 100,000 episodes are 2.5 million steps.
reduced:
  seeds: 5
  scenarios:
    navigation: {steps: 6e5}
    meetup: {steps: 1.5e6}
    predator-prey: {steps: 1.5e6}
paper:
  seeds: 5
  settings: {steps: 2.5e6, critic: joint}
