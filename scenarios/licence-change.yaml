name: Tarnstore changes its licence
description: An open-source database moves to a source-available licence.
seed:
  type: text
  content: >
    Starting with version 5, the Tarnstore database moves from the Apache 2.0 licence to
    the Business Source License. You may still read, change and run it for free, but you
    may not sell it as a hosted service without an agreement with Tarn Labs. Each release
    becomes Apache 2.0 again after four years. Cloud providers such as Nimbral earn millions
    from our work and give almost nothing back, and we must pay our 40 engineers. Version 4
    gets security fixes for twelve more months. Contributors must sign a new agreement.
prediction_question: Will the community stay with Tarnstore, or fork it?
overrides:
  simulation:
    min_agents: 6
    max_agents: 6
    max_rounds: 4
entity_hints:
  - name: Tarn Labs
    type: organization
  - name: Nimbral
    type: organization
    side: against
interventions:
  - round: 3
    event: Three long-time maintainers announce a fork called OpenTarn, funded by Nimbral.
success_criteria:
  - Most contributors stay with the original project.
