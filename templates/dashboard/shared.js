"use strict";

const data = JSON.parse(document.getElementById("data").textContent);
const postsById = new Map((data.posts ?? []).map((post) => [post.id, post]));

function getElement(id) {
  return document.getElementById(id);
}

// Create all markup here: string children become text nodes, so they are never parsed as HTML.
function createElement(tagName, className, ...children) {
  const element = document.createElement(tagName);
  if (className) element.className = className;
  element.append(...children.filter(Boolean));
  return element;
}

function createThreadsLink(kind, id, text) {
  const link = createElement("a", kind === "post" ? "cite" : "", text);
  link.href = `#simulation/${kind}/${encodeURIComponent(id)}`;
  return link;
}

function createStanceBadge([text, side]) {
  return createElement("span", `pill ${side}`, text);
}

function createEventLines(round) {
  return round.events.map((event) => createElement("p", "event", event));
}

function highlightElement(element) {
  document.querySelector(".highlighted")?.classList.remove("highlighted");
  element?.classList.add("highlighted");
  element?.scrollIntoView({ block: "center" });
}
