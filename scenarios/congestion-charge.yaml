name: Riverton congestion charge
description: A city will charge drivers to enter its centre, and spend the money on buses.
seed:
  type: text
  content: >
    From 1 September, Riverton City Council will charge drivers $9 a day to enter the
    city centre on weekdays between 7:00 and 18:00. Traffic there now moves at walking
    pace, and the air near three primary schools breaks legal limits. Every dollar raised
    will go to buses and protected cycle lanes. Residents of the centre get an 80% discount,
    and disabled drivers pay nothing. Delivery vans and night-shift workers are not exempt.
    Mayor Ada Okafor says the charge will be reviewed after 18 months.
prediction_question: Will the public accept the charge, and which objections will spread?
overrides:
  simulation:
    min_agents: 6
    max_agents: 6
    max_rounds: 5
entity_hints:
  - name: Mayor Ada Okafor
    type: person
    side: for
interventions:
  - round: 3
    event: The county announces that bus fares will double in May.
success_criteria:
  - Shop owners do not organise against the charge.
  - Support holds after the news about bus fares.
