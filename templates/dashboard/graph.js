const MIN_VIEW_WIDTH = 160;
const MAX_TAP_DISTANCE = 6;
const BUTTON_ZOOM_FACTOR = 1.4;
const MIN_PHONE_SCALE = 0.6;
const MAX_NEW_FACTS = 12;
const PLAYBACK_INTERVAL_MS = 900;

function computeDistance(first, second) {
  return Math.hypot(first.x - second.x, first.y - second.y);
}

// Pan by dragging, and zoom by wheel, pinch or buttons. Return the zoom function.
// `onTap` receives the target of a press that did not move.
function enablePanAndZoom(svg, onTap) {
  const viewBox = svg.viewBox.baseVal;
  const initialViewBox = { x: viewBox.x, y: viewBox.y, width: viewBox.width, height: viewBox.height };
  const pointers = new Map();
  let pressTarget = null;
  let dragDistance = 0;

  function zoomView(factor, screenPoint) {
    const minWidth = Math.min(MIN_VIEW_WIDTH, initialViewBox.width);
    const width = Math.min(Math.max(viewBox.width / factor, minWidth), initialViewBox.width * 2);
    const ratio = width / viewBox.width;
    const center = screenPoint
      ? new DOMPoint(screenPoint.x, screenPoint.y).matrixTransform(svg.getScreenCTM().inverse())
      : { x: viewBox.x + viewBox.width / 2, y: viewBox.y + viewBox.height / 2 };
    viewBox.x = center.x - (center.x - viewBox.x) * ratio;
    viewBox.y = center.y - (center.y - viewBox.y) * ratio;
    viewBox.width = width;
    viewBox.height *= ratio;
  }

  svg.addEventListener("pointerdown", (event) => {
    if (!pointers.size) {
      pressTarget = event.target;
      dragDistance = 0;
    }
    pointers.set(event.pointerId, { x: event.x, y: event.y });
    svg.setPointerCapture(event.pointerId);
  });
  svg.addEventListener("pointermove", (event) => {
    const previous = pointers.get(event.pointerId);
    if (!previous) return;
    const otherPointer = [...pointers.values()].find((pointer) => pointer !== previous);
    dragDistance += computeDistance(event, previous);
    if (otherPointer) {
      const distance = computeDistance(event, otherPointer) || 1;
      const previousDistance = computeDistance(previous, otherPointer) || 1;
      zoomView(distance / previousDistance, otherPointer);
    } else {
      const scale = svg.getScreenCTM().a;
      viewBox.x -= (event.x - previous.x) / scale;
      viewBox.y -= (event.y - previous.y) / scale;
    }
    pointers.set(event.pointerId, { x: event.x, y: event.y });
  });
  svg.addEventListener("pointerup", (event) => {
    const wasTracked = pointers.delete(event.pointerId);
    if (wasTracked && !pointers.size && dragDistance < MAX_TAP_DISTANCE) onTap(pressTarget);
  });
  svg.addEventListener("pointercancel", (event) => pointers.delete(event.pointerId));
  svg.addEventListener("wheel", (event) => {
    event.preventDefault();
    const magnitude = Math.min(Math.abs(event.deltaY) / 200, 0.25);
    zoomView(Math.exp(-Math.sign(event.deltaY) * magnitude), event);
  }, { passive: false });
  getElement("zoom-in").onclick = () => zoomView(BUTTON_ZOOM_FACTOR);
  getElement("zoom-out").onclick = () => zoomView(1 / BUTTON_ZOOM_FACTOR);
  getElement("zoom-fit").onclick = () => Object.assign(viewBox, initialViewBox);
  return zoomView;
}

function initializeGraph() {
  const svg = document.querySelector("#stage > svg");
  const slider = getElement("slider");
  const entitiesById = new Map(data.entities.map((entity) => [entity.id, entity]));
  const factsById = new Map(data.facts.map((fact) => [fact.id, fact]));
  const nodes = [...svg.querySelectorAll(".node")];
  const edges = [...svg.querySelectorAll(".edge")];
  const steps = [{ round: 0, headline: "", events: [] }, ...data.rounds];
  let selectedId = null;
  let playbackTimer = null;

  function renderFact(fact) {
    const summary = createElement("p", "link", entitiesById.get(fact.source).name);
    if (fact.target) {
      const relation = ` ${fact.type.replaceAll("_", " ").toLowerCase()} `;
      summary.append(createElement("span", "quiet", relation), entitiesById.get(fact.target).name);
    }
    const evidenceLink =
      postsById.has(fact.evidence) && createThreadsLink("post", fact.evidence, fact.evidence);
    return createElement("li", "", summary, createElement("p", "quiet", fact.text, " ", evidenceLink));
  }

  function renderEntityDetails(entity, facts) {
    const stanceBadge = entity.stances && createStanceBadge(entity.stances[slider.value]);
    return [
      createElement("div", "heading", createElement("h2", "", entity.name), stanceBadge),
      createElement("p", "quiet", entity.type),
      createElement("p", "words", entity.description),
      entity.agent && data.posts && createThreadsLink("agent", entity.agent, "Read their posts"),
      createElement("ul", "facts", ...facts.toReversed().map(renderFact)),
    ];
  }

  function renderRoundDetails(step) {
    const newFacts = step.round ? data.facts.filter((fact) => fact.since === step.round) : [];
    const defaultTitle = step.round ? `Round ${step.round}` : "Before the first round";
    return [
      createElement("h2", "", step.headline || defaultTitle),
      ...createEventLines(step),
      createElement("p", "quiet", "Select anyone to see their links. Drag to pan, and scroll or pinch to zoom."),
      newFacts.length && createElement("h3", "", "New in this round"),
      createElement("ul", "facts", ...newFacts.slice(0, MAX_NEW_FACTS).map(renderFact)),
    ];
  }

  function renderGraph() {
    const step = steps[slider.value];
    const isCurrent = (fact) => fact.since <= step.round && (fact.until ?? Infinity) > step.round;
    const isAdjacent = (fact) => fact.source === selectedId || fact.target === selectedId;
    const adjacentFacts = data.facts.filter((fact) => isCurrent(fact) && isAdjacent(fact));
    const adjacentIds = new Set([selectedId, ...adjacentFacts.flatMap((fact) => [fact.source, fact.target])]);
    svg.classList.toggle("focused", selectedId !== null);
    for (const edge of edges) {
      const fact = factsById.get(edge.dataset.fact);
      edge.classList.toggle("absent", !isCurrent(fact));
      edge.classList.toggle("adjacent", isAdjacent(fact));
    }
    for (const node of nodes) {
      const { id, stances } = entitiesById.get(node.dataset.entity);
      node.classList.toggle("adjacent", adjacentIds.has(id));
      node.classList.toggle("selected", id === selectedId);
      if (stances) {
        const [text, side] = stances[slider.value];
        node.querySelector(".number").textContent = text;
        node.dataset.side = side;
      }
    }
    getElement("slider-round").value = step.round ? `Round ${step.round} of ${steps.at(-1).round}` : "Start";
    const details = selectedId === null
      ? renderRoundDetails(step)
      : renderEntityDetails(entitiesById.get(selectedId), adjacentFacts);
    getElement("detail").replaceChildren(...details.filter(Boolean));
  }

  function toggleSelection(target) {
    const id = target.closest(".node")?.dataset.entity ?? null;
    selectedId = id === selectedId ? null : id;
    renderGraph();
    if (selectedId !== null) getElement("detail").children[1].scrollIntoView({ block: "nearest" });
  }

  function stopPlayback() {
    clearInterval(playbackTimer);
    playbackTimer = null;
    getElement("play").textContent = "Play";
  }

  function startPlayback() {
    if (slider.value === slider.max) slider.value = 0;
    getElement("play").textContent = "Pause";
    playbackTimer = setInterval(() => {
      slider.stepUp();
      renderGraph();
      if (slider.value === slider.max) stopPlayback();
    }, PLAYBACK_INTERVAL_MS);
    renderGraph();
  }

  for (const node of nodes) {
    node.tabIndex = 0;
    node.setAttribute("role", "button");
    node.onkeydown = (event) => {
      if (event.key === "Enter") toggleSelection(node);
    };
  }
  slider.oninput = () => {
    stopPlayback();
    renderGraph();
  };
  getElement("play").onclick = () => (playbackTimer ? stopPlayback() : startPlayback());
  const zoomView = enablePanAndZoom(svg, toggleSelection);
  // On a phone the whole graph is too small to read, so start zoomed in.
  const scale = svg.getScreenCTM().a;
  if (scale < MIN_PHONE_SCALE && matchMedia("(max-width: 760px)").matches) {
    zoomView(MIN_PHONE_SCALE / scale);
  }
  renderGraph();
}
