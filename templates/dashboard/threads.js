const PAGE_SIZE = 60;
const MAX_INDENT_DEPTH = 3;
const VERBS_BY_KIND = {
  reply: "replied to",
  share: "shared",
  dm: "simulated direct message to",
  react: "reacted to",
};

// Link each post to its replies and reactions, and return the threads. Parents precede replies.
function buildThreads() {
  const threads = [];
  for (const post of postsById.values()) {
    const parent = postsById.get(post.parent);
    Object.assign(post, { replies: [], reactions: [], thread: parent?.thread ?? [] });
    post.thread.push(post);
    if (!parent) threads.push(post.thread);
    else if (post.kind === "react") parent.reactions.push(post);
    else parent.replies.push(post);
  }
  return threads;
}

// Return the handler for #simulation/agent/ID and #simulation/post/ID.
function initializeThreads() {
  const searchInput = getElement("find");
  const roundSelect = getElement("by-round");
  const agentSelect = getElement("by-agent");
  const namesById = new Map(Object.entries(data.names));
  const threads = buildThreads();
  let pendingRenderers = [];

  function createPostFilter() {
    const terms = searchInput.value.toLowerCase().split(/\s+/).filter(Boolean);
    return (post) =>
      (!roundSelect.value || post.round === Number(roundSelect.value)) &&
      (!agentSelect.value || post.agent === agentSelect.value) &&
      terms.every((term) => `${namesById.get(post.agent)} ${post.text}`.toLowerCase().includes(term));
  }

  function renderReaction(reaction) {
    const author = `${namesById.get(reaction.agent)} `;
    const element = createElement("span", "reaction", author, createElement("b", "", reaction.text));
    element.id = `post-${reaction.id}`;
    return element;
  }

  function renderPost(post, depth, isMatch) {
    const byline = createElement("p", "byline",
      createElement("b", "", namesById.get(post.agent)),
      post.stance && createStanceBadge(post.stance),
      post.to && createElement("span", "quiet", `${VERBS_BY_KIND[post.kind] ?? "to"} ${namesById.get(post.to)}`),
      post.userLabel && createElement("span", "event", post.userLabel),
      createElement("span", "quiet when", `Round ${post.round} `, createThreadsLink("post", post.id, post.id)));
    const element = createElement("div", `post depth-${Math.min(depth, MAX_INDENT_DEPTH)}`,
      byline,
      createElement("p", "words", post.text),
      post.thinking && createElement("p", "thought", post.thinking),
      post.reactions.length && createElement("p", "reactions", ...post.reactions.map(renderReaction)));
    element.id = `post-${post.id}`;
    element.classList.toggle("context", ![post, ...post.reactions].some(isMatch));
    return element;
  }

  // Render the matching posts of `thread` and their ancestors.
  function renderThread(thread, isMatch) {
    const element = createElement("article", thread[0].kind === "dm" ? "card thread private" : "card thread");
    const visibleIds = new Set();
    for (const post of thread.toReversed()) {
      if (visibleIds.has(post.id) || isMatch(post)) visibleIds.add(post.id).add(post.parent);
    }
    const stack = [[thread[0], 0]];
    while (stack.length) {
      const [post, depth] = stack.pop();
      element.append(renderPost(post, depth, isMatch));
      const replies = post.replies.filter((reply) => visibleIds.has(reply.id));
      stack.push(...replies.reverse().map((reply) => [reply, depth + 1]));
    }
    return element;
  }

  function renderRoundHeading(round) {
    const title = createElement("h2", "", createElement("span", "", `Round ${round.round}`), round.headline);
    return createElement("div", "round", title, ...createEventLines(round));
  }

  function renderNextPage() {
    getElement("threads").append(...pendingRenderers.splice(0, PAGE_SIZE).map((render) => render()));
    getElement("more").hidden = !pendingRenderers.length;
  }

  // List each thread under the first round in which one of its posts matches.
  function renderThreads() {
    const isMatch = createPostFilter();
    const threadsByRound = Map.groupBy(threads, (thread) => thread.find(isMatch)?.round);
    const isFiltered = searchInput.value || roundSelect.value || agentSelect.value;
    pendingRenderers = data.rounds.flatMap((round) => {
      const roundThreads = threadsByRound.get(round.round) ?? [];
      if (isFiltered && !roundThreads.length) return [];
      const renderers = roundThreads.map((thread) => () => renderThread(thread, isMatch));
      return [() => renderRoundHeading(round), ...renderers];
    });
    const placeholder = pendingRenderers.length ? "" : createElement("p", "empty", "No posts to show.");
    getElement("threads").replaceChildren(placeholder);
    renderNextPage();
  }

  function setFilter({ round = "", agent = "" }) {
    searchInput.value = "";
    roundSelect.value = round;
    agentSelect.value = agent;
    renderThreads();
  }

  function revealPost(id) {
    const findPostElement = () => getElement(`post-${id}`);
    if (!findPostElement()) setFilter({});
    if (!findPostElement()) setFilter({ round: postsById.get(id).round });
    while (!findPostElement() && pendingRenderers.length) renderNextPage();
    highlightElement(findPostElement());
  }

  searchInput.oninput = renderThreads;
  roundSelect.onchange = renderThreads;
  agentSelect.onchange = renderThreads;
  getElement("thoughts").onchange = (event) => {
    getElement("threads").classList.toggle("thinking", event.target.checked);
  };
  getElement("more").onclick = renderNextPage;
  renderThreads();

  return (kind, id) => {
    if (kind === "agent") setFilter({ agent: id });
    if (kind === "post" && postsById.has(id)) revealPost(id);
  };
}
