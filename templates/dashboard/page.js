// The URL hash selects the view (#tab or #tab/kind/id), so Back returns from a citation.
const tabLinks = [...document.querySelectorAll("nav a")];
// An initializer runs when its tab is first opened, and may return a handler for `kind` and `id`.
const tabInitializers = {
  graph: initializeGraph,
  simulation: initializeThreads,
  report: () => (kind, id) => highlightElement(getElement(`source-${id}`)),
};
const linkHandlersByTab = new Map();
const scrollOffsetsByHash = new Map();
let currentHash = null;

function decodeHashPart(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

function handleHashChange() {
  scrollOffsetsByHash.set(currentHash, scrollY);
  currentHash = location.hash;
  const [requestedTab, kind, ...idParts] = currentHash.slice(1).split("/");
  const activeLink = tabLinks.find((link) => link.dataset.tab === requestedTab) ?? tabLinks[0];
  for (const link of tabLinks) {
    link.ariaCurrent = link === activeLink ? "page" : null;
    getElement(`tab-${link.dataset.tab}`).classList.toggle("active", link === activeLink);
  }
  const { tab } = activeLink.dataset;
  if (!linkHandlersByTab.has(tab)) linkHandlersByTab.set(tab, tabInitializers[tab]?.());
  activeLink.scrollIntoView({ block: "nearest", inline: "nearest" });
  const headerHeight = document.querySelector("header").offsetHeight;
  scrollTo(0, scrollOffsetsByHash.get(currentHash) ?? Math.min(scrollY, headerHeight));
  if (kind) linkHandlersByTab.get(tab)?.(kind, decodeHashPart(idParts.join("/")));
}

function toggleTheme() {
  const { dataset } = document.documentElement;
  dataset.theme = dataset.theme === "dark" ? "light" : "dark";
}

history.scrollRestoration = "manual";
addEventListener("hashchange", handleHashChange);
getElement("theme").onclick = toggleTheme;
handleHashChange();
