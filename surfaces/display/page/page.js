// The page draws what it is sent. Each message holds the parts of the view that have changed.

import { el, setNow, tickMoments } from "./dom.js";
import { drawWidgets } from "./widgets.js";

const RETRY_MS = 1000;
const SILENT_MS = 15000;
const PHONE_WIDTH = 640;
const MOST_ROWS_FITTED = 100;
const ZOOMS = [1, 0.9, 0.8, 0.72, 0.65, 0.58];
const STATES = { idle: "Ready", away: "Not connected: this may be out of date" };
const STATUSES = { asking: "needs an answer", paused: "paused", suspended: "stuck" };
const PAGE = crypto.getRandomValues(new Uint32Array(3)).join("-"); // Each has its own conversation.

const $ = (id) => document.getElementById(id);
const view = {};
let socket;
let heardAt = 0;

function send(verb, what, about = {}) {
  const away = document.body.dataset.state === "away";
  $("notice").textContent = away ? "Nora is not connected, so that was not sent." : "";
  if (away) return false;
  const transmit = () => socket.send(JSON.stringify({ do: verb, what, page: PAGE, ...about }));
  if (socket.readyState === WebSocket.OPEN) transmit();
  else socket.addEventListener("open", transmit); // The page has only just loaded.
  return true;
}

function answer({ goal, text }, words) {
  return send("answer", words, { goal, question: text });
}

function drawState(state) {
  document.body.dataset.state = state;
  $("state").textContent = STATES[state] ?? state;
}

function drawTabs() {
  const tabs = (view.tabs ?? []).map(({ id, title }) => {
    const ariaCurrent = String(id === view.board?.id);
    return el("button", { ariaCurrent, onclick: () => send("look", id) }, title);
  });
  const drawn = JSON.stringify([view.tabs, view.board?.id]);
  if (drawn === $("tabs").drawn) return; // A button that is replaced loses the tap on it.
  $("tabs").drawn = drawn;
  $("tabs").replaceChildren(...(tabs.length > 1 ? tabs : []));
  $("tabs").querySelector('[aria-current="true"]')?.scrollIntoView({ block: "nearest", inline: "nearest" });
}

// Nobody scrolls a wall, so there a board shrinks to fit, as far as it stays legible.
function fit() {
  const holder = $("widgets");
  const shape = () => [innerWidth, innerHeight, holder.scrollHeight, holder.getElementsByTagName("*").length];
  if (String(shape()) === holder.fitted) return;
  const overflows = (node) => node.scrollHeight > node.clientHeight + 1 || node.scrollWidth > node.clientWidth + 1;
  const fits = (zoom) => {
    holder.style.zoom = zoom;
    return ![$("board"), ...holder.querySelectorAll(".body")].some(overflows);
  };
  const hopeless = holder.querySelectorAll(".row").length > MOST_ROWS_FITTED;
  if (innerWidth <= PHONE_WIDTH || hopeless || !ZOOMS.some(fits)) holder.style.zoom = 1;
  holder.fitted = String(shape());
}

function goalCard({ id, title, status, progress }) {
  const counted = progress?.total > 0;
  const detail = [STATUSES[status], counted && `${progress.done} of ${progress.total}`, progress?.text];
  return el(
    "article",
    { className: status },
    el("b", {}, title),
    el("button", { ariaLabel: `Stop: ${title}`, onclick: () => send("stop", id) }, "Stop"),
    counted && el("progress", { max: progress.total, value: progress.done }),
    el("small", {}, detail.filter(Boolean).join(" · ") || "working"),
  );
}

function drawGoals() {
  const more = view.more_goals ? [el("small", {}, `and ${view.more_goals} more`)] : [];
  $("goals").replaceChildren(...view.goals.map(goalCard), ...more);
}

const DRAW = {
  state: drawState,
  tabs: drawTabs,
  goals: drawGoals,
  more_goals: drawGoals,
  room: (room) => (document.title = room ? `Nora · ${room}` : "Nora"),
  notice: (text) => ($("notice").textContent = text),
  still: () => document.body.classList.add("still"),
  board(board) {
    $("title").textContent = board?.title ?? "";
    $("welcome").hidden = Boolean(board);
    drawWidgets($("widgets"), board?.widgets ?? [], send);
    drawTabs();
    fit();
  },
  conversation(remarks) {
    const lines = remarks.map(({ who, text, cut_off }) =>
      el("p", { className: who }, cut_off ? `${text}…` : text),
    );
    $("conversation").replaceChildren(...lines.reverse()); // Laid out from the bottom up.
  },
  question(question) {
    const choices = (question?.choices ?? []).map((choice) =>
      el("button", { onclick: () => answer(question, choice) }, choice),
    );
    $("question").replaceChildren(...(question ? [el("p", {}, question.text), ...choices] : []));
    $("words").type = question?.kind === "pin" ? "password" : "text";
  },
};

function receive(news) {
  heardAt = performance.now();
  if (news.now) setNow(news.now);
  Object.assign(view, news);
  for (const part in news) DRAW[part]?.(news[part]);
}

function connect() {
  socket = new WebSocket(`${location.origin.replace("http", "ws")}/live`);
  heardAt = performance.now();
  socket.onmessage = ({ data }) => receive(JSON.parse(data));
  socket.onclose = lose;
}

function lose() {
  socket.onclose = socket.onmessage = null;
  socket.close();
  socket = null;
  drawState("away");
  setTimeout(connect, RETRY_MS);
}

// A power cut closes no socket, so a quiet Nora is asked whether it is still there.
function checkPulse() {
  const silent = performance.now() - heardAt;
  if (!socket || silent < SILENT_MS) return;
  if (silent > SILENT_MS + 5000) lose();
  else if (socket.readyState === WebSocket.OPEN) socket.send('{"do": "ping", "what": ""}');
}

function tick() {
  const now = new Date();
  const time = now.toLocaleTimeString([], { hour: "numeric", minute: "2-digit" });
  $("clock").textContent = $("big-clock").textContent = time;
  $("date").textContent = now.toLocaleDateString([], { weekday: "long", day: "numeric", month: "long" });
  tickMoments();
  checkPulse();
}

$("ask").onsubmit = (event) => {
  event.preventDefault();
  const words = $("words").value.trim();
  const isPin = view.question?.kind === "pin" && /^\d+$/.test(words);
  if (words && (isPin ? answer(view.question, words) : send("say", words))) $("words").value = "";
};

addEventListener("resize", fit);
$("widgets").addEventListener("load", fit, true); // A picture has no height until then.

receive(JSON.parse($("first-view").textContent));
tick();
if (!view.still) {
  connect();
  setInterval(tick, 1000);
}
