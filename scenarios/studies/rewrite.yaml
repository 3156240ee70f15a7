name: Rewrite against the objections
description: Simulate a draft, rewrite it against the top objections, simulate again, and compare.
input: >
  From 1 March, the Quillbox note-taking app will cost $12 a month instead of $8.
  The free plan will be limited to 50 notes.
stages:
  draft:
    do: simulate
    question: Will people accept it, and what will they object to?
  rewrite:
    do: team
    of: draft
    team: press-office
    input: >
      Rewrite the announcement so that it meets the strongest objections in these posts.
      Keep its decision, figures and dates, and promise nothing new. Write only the new announcement.
  second_draft:
    do: simulate
    needs: [rewrite]
    same_cast_as: draft
    input: "{{ stages.rewrite.text }}"
  comparison:
    do: compare
    of: [draft, second_draft]
