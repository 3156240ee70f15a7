name: Quillbox raises its prices
description: A note-taking app puts its price up by half and trims its free plan.
seed:
  type: text
  content: >
    From 1 March, the Quillbox note-taking app will cost $12 a month instead of $8.
    The free plan will be limited to 50 notes. The money pays for offline mode and
    end-to-end encryption, and lets Quillbox stay independent and free of adverts.
    Students keep the old price for one year.
prediction_question: Will customers accept the new price, or leave?
overrides:
  simulation:
    min_agents: 4
    max_agents: 4
    max_rounds: 3
interventions:
  - round: 3
    event: The rival app Notewren offers Quillbox customers a free year and one-click import.
success_criteria:
  - Most paying customers stay.
