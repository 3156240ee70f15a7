// The PDF. Everything in `run` is data: strings are printed verbatim, never evaluated.
#let run = json(bytes(sys.inputs.run))
#let colors = (:)
#for (name, value) in run.colors { colors.insert(name, rgb(value)) }
#let surface-color = rgb("#f3f5f8")
#let accent-color = rgb("#2563b0")
#let render-note(body) = text(size: 8.5pt, fill: colors.muted, body)

#set document(title: run.title, description: run.notice)
#set text(font: run.fonts, size: 10pt, fill: colors.text)
#set par(leading: 0.7em, spacing: 1.25em)
#set list(indent: 2pt, spacing: 0.85em, marker: ("•", "–"))
#set enum(indent: 2pt, spacing: 0.85em)
#set page(
  paper: "a4",
  margin: (x: 20mm, top: 20mm, bottom: 24mm),
  footer: context grid(
    columns: (1fr, auto),
    column-gutter: 12mm,
    text(size: 7pt, fill: colors.muted, run.notice),
    render-note(counter(page).display("1 / 1", both: true)),
  ),
)
#show heading: set block(above: 1.7em, below: 0.85em)
#show heading: set text(size: 10.5pt)
#show heading.where(level: 1): set text(size: 14pt)
#set table(
  inset: (x: 5pt, y: 5.5pt),
  stroke: (_, y) => (bottom: if y == 0 { 0.7pt + colors.text } else { 0.4pt + colors.grid }),
)
#show table: set text(size: 9pt)
#show table.cell.where(y: 0): set text(weight: "bold")

#let render-citation(node) = {
  let marker = box(text(size: 7.5pt, fill: accent-color, "[" + node.label + "]"))
  if node.defines [#marker#label(node.id)] else if node.defined {
    link(label(node.id), marker)
  } else { marker }
}

#let count-characters(node) = if type(node) == str { node.len() } else { node.children.map(count-characters).sum(default: 0) }

#let has-details(node) = type(node) != str and (node.tag == "small" or node.children.any(has-details))

// Short columns fit their content, and long columns share the remaining width.
#let compute-column-widths(rows, column-count) = range(column-count).map(column => {
  let max-length = calc.max(..rows.map(row => count-characters(row.children.at(column, default: ""))))
  if max-length <= 18 { auto } else { calc.sqrt(calc.min(max-length, 200)) * 1fr }
})
#let expand-columns(columns) = if columns.all(width => width == auto) { columns.map(_ => 1fr) } else { columns }

#let render-node(node) = {
  if type(node) == str { return node }
  let render-children(parent) = [#for child in parent.children { render-node(child) }]
  let tag = node.tag
  if tag == "cite" { render-citation(node) }
  else if tag == "p" { block(render-children(node)) }
  else if tag == "strong" { strong(render-children(node)) }
  else if tag == "em" { emph(render-children(node)) }
  else if tag == "small" {
    show emph: label => text(fill: colors.muted, label.body)
    set par(leading: 0.55em)
    block(above: 0.65em, text(size: 8.5pt, render-children(node)))
  }
  else if tag == "s" { strike(render-children(node)) }
  else if tag == "br" { linebreak() }
  else if tag == "hr" { line(length: 100%, stroke: 0.5pt + colors.grid) }
  else if tag == "code" { raw(node.children.first()) }
  else if tag == "pre" { block(fill: surface-color, inset: 8pt, width: 100%, raw(node.children.first())) }
  else if tag == "ul" { list(..node.children.map(item => render-node(item))) }
  else if tag == "ol" and has-details(node) {
    for (index, item) in node.children.enumerate() {
      block(
        breakable: count-characters(item) > 1500,
        width: 100%,
        spacing: 8pt,
        inset: (top: 8pt),
        stroke: (top: 0.4pt + colors.grid),
        grid(
          columns: (20pt, 1fr),
          text(weight: "bold", fill: colors.muted, str(node.start + index)),
          { set par(leading: 0.55em); set text(size: 9.5pt); render-node(item) },
        ),
      )
    }
  }
  else if tag == "ol" { enum(start: node.start, ..node.children.map(item => render-node(item))) }
  else if tag == "blockquote" {
    block(stroke: (left: 2pt + colors.grid), inset: (left: 10pt, y: 3pt), render-children(node))
  } else if tag == "table" and node.children.all(row => type(row) == dictionary and row.tag == "tr") {
    let column-count = calc.max(1, node.children.first().children.len())
    let render-cells(row) = range(column-count).map(index => render-node(row.children.at(index, default: "")))
    let (header, ..rows) = node.children.map(render-cells)
    let columns = expand-columns(compute-column-widths(node.children, column-count))
    block(breakable: count-characters(node) > 600 or rows.len() > 14, {
      table(columns: columns, table.header(..header), ..rows.flatten())
    })
  } else if tag.starts-with("h") {
    heading(level: calc.max(1, int(tag.last()) - 1), render-children(node))
  } else { render-children(node) }
}

#let render-svg(graphic, ..size) = align(center, image(bytes(graphic.svg), format: "svg", ..size))

#text(size: 8pt, weight: "bold", tracking: 1pt, fill: accent-color)[SIMULATED REHEARSAL]
#block(above: 9pt, below: 11pt, text(size: 21pt, weight: "bold", run.title))
#if run.question != "" { block(below: 9pt, text(size: 11.5pt, run.question)) }
#render-note(run.details)

#let render-event(description) = text(fill: colors.event, "◆ " + description)

#if run.has_cast { block(fill: surface-color, inset: 10pt, radius: 4pt, width: 100%, {
  for (index, summary) in run.side_summaries.enumerate() {
    let sides = summary.sides.filter(side => side.count > 0)
    block(above: 13pt, below: 7pt, text(size: 9pt)[#if index == 0 [*Simulated, not a poll.* ]#summary.label:])
    for side in summary.sides [#text(fill: colors.at(side.side), weight: "bold")[#side.count #side.name]#h(12pt)]
    [#h(1fr) Mean #run.measure #summary.means]
    block(above: 7pt, grid(
      columns: sides.map(side => side.count * 1fr),
      column-gutter: 2pt,
      ..sides.map(side => rect(width: 100%, height: 5pt, radius: 2pt, fill: colors.at(side.side))),
    ))
  }
  for note in run.event_notes { block(above: 8pt, text(size: 9pt, render-event(note))) }
}) }

#let render-section(title, body) = block(breakable: false, width: 100%, above: 2em)[
  #heading(level: 2, title)
  #body
]

#let chart = render-section([How #run.measure moved])[
  #render-svg(run.chart, width: 100%)
  #par(render-note(run.chart.caption))
]

#let graph = render-section([Who is linked to whom])[
  #layout(available => {
    let natural-size = measure(render-svg(run.graph))
    let scale-factor = calc.min(available.width / natural-size.width, 135mm / natural-size.height, 0.75)
    render-svg(run.graph, width: natural-size.width * scale-factor)
  })
  #set par(spacing: 0.8em)
  #par(for entry in run.graph.legend [
    #box[#box(image(bytes(entry.sample), format: "svg", height: 8pt), baseline: 1pt) #text(size: 8.5pt, entry.name)]#h(6pt)
  ])
  #par(render-note(run.graph.caption))
]

// A report has its own timeline and list of the cast, so this is used only without a report.
#let fallback-body = [
  #render-note[No report covers these rounds yet. These are the run's figures.]
  #chart
  #if run.rounds.len() > 0 [
    == Round by round
    #table(
      columns: (auto, auto, 1fr),
      align: (right, right, left),
      table.header([Round], [Mean], [What happened]),
      ..run.rounds.map(row => (row.round, row.mean, {
        for description in row.events { block(below: 6pt, render-event(description)) }
        [#row.headline]
      })).flatten(),
    )
  ]
  #graph
  #if run.cast.len() > 0 [
    == The cast
    #table(
      columns: (2fr, 3fr, auto, auto),
      align: (left, left, right, right),
      table.header([Agent], [Role], [Start], [End]),
      ..run.cast.map(agent => (
        agent.name,
        agent.role,
        agent.start,
        text(fill: colors.at(agent.side), weight: "bold", agent.end),
      )).flatten(),
    )
    #render-note(run.cast_note)
  ]
]

// Float the figures, so that text fills a page on which they do not fit.
#let render-floating(body) = place(bottom, float: true, clearance: 1.8em, block(
  stroke: 0.5pt + colors.grid, radius: 4pt, inset: 10pt, body,
))
#if not run.has_prose {
  for node in run.opening { render-node(node) }
  if run.has_cast or run.opening.len() == 0 { fallback-body }
  set text(size: 8.5pt)
  for node in run.sources { render-node(node) }
} else {
  for node in run.opening { render-node(node) }
  render-floating(chart)
  let middle-index = calc.quo(run.report.len(), 2)
  let section-offset = run.report.slice(middle-index).position(node => node.tag == "h2")
  let split-index = if section-offset == none { run.report.len() } else { middle-index + section-offset }
  for node in run.report.slice(0, split-index) { render-node(node) }
  render-floating(graph)
  for node in run.report.slice(split-index) { render-node(node) }
  place.flush()
  set text(size: 8.5pt)
  for node in run.sources { render-node(node) }
}

#if run.interviews.len() > 0 [= Private interviews]
#for interview in run.interviews {
  heading(level: 2, interview.name)
  for message in interview.messages {
    block(if message.is_question [*Author:* #message.text] else [*Simulated answer:* #message.text])
  }
}
