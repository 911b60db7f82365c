// Strings only ever become text nodes: nothing on this page is parsed as markup.

export function el(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.flat().filter((child) => child || child === 0));
  return node;
}

export function svg(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

let skew = 0;

export function setNow(seconds) {
  skew = seconds - Date.now() / 1000;
}

// A time that keeps itself true: a countdown, or an age.
export function moment(seconds) {
  const node = el("time", { className: "moment", at: seconds });
  tell(node);
  return node;
}

export function tickMoments() {
  document.querySelectorAll(".moment").forEach(tell);
}

function tell(node) {
  const text = describe(node.at - Date.now() / 1000 - skew, new Date(node.at * 1000));
  if (node.textContent !== text) node.textContent = text;
}

function describe(ahead, date) {
  const two = (number) => String(Math.floor(number)).padStart(2, "0");
  const time = { hour: "numeric", minute: "2-digit" };
  if (ahead > 6 * 86400) return date.toLocaleString([], { month: "short", day: "numeric", ...time });
  if (ahead > 3600) return date.toLocaleString([], { weekday: "short", ...time });
  if (ahead > 1) return `${Math.floor(ahead / 60)}:${two(ahead % 60)}`;
  for (const [unit, length] of [["d", 86400], ["h", 3600], ["min", 60]]) {
    if (-ahead >= length) return `${Math.floor(-ahead / length)} ${unit} ago`;
  }
  return "just now";
}
