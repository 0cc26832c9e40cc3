// The controls around a game's page. The server holds their state; this shows it and asks for changes.

/**
 * @typedef {object} Status
 * @property {string} game
 * @property {string} schema Its hash at this tick.
 * @property {boolean} hasPage
 * @property {number} tick
 * @property {number} firstTick
 * @property {number} lastTick
 * @property {number} tickHz 0 for a game without a tick.
 * @property {number} ms
 * @property {number} lastMs
 * @property {boolean} playing
 * @property {number} speed
 * @property {number} pace How fast the page's clock must run.
 * @property {number} seat -1 sees everything.
 * @property {{ seat: number, name: string, bot: boolean }[]} seats
 * @property {string} note Why it has stopped.
 */

const skipSeconds = 10;

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} Kind
 */
function find(id, Kind) {
  const found = document.getElementById(id);
  if (found instanceof Kind) return found;
  throw new Error(`the page has no #${id}`);
}

const frame = find("game", HTMLIFrameElement);
const play = find("play", HTMLButtonElement);
const seek = find("seek", HTMLInputElement);
const time = find("time", HTMLElement);
const speed = find("speed", HTMLSelectElement);
const view = find("view", HTMLSelectElement);
const note = find("note", HTMLElement);
const socket = new WebSocket(`${location.origin.replace("http", "ws")}/controls`);

/** @type {Status | undefined} */
let status;
let isDragging = false;
let awaitsSeek = false;
/** @type {number | undefined} */
let wantedTick;
let loaded = "";
let listed = "";
/** Brings the page's clock up to date, before its pace changes. */
let readClock = () => 0;

/** @param {Partial<Pick<Status, "tick" | "playing" | "speed" | "seat">>} command */
function send(command) {
  if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify(command));
}

/** A drag asks for ticks faster than they can be found, so only the newest waits its turn. */
function goTo(/** @type {number} */ tick) {
  wantedTick = awaitsSeek ? tick : undefined;
  if (!awaitsSeek) send({ tick });
  awaitsSeek = true;
}

/** @param {number} ms */
function clockText(ms) {
  return `${Math.floor(ms / 60000)}:${String(Math.floor(ms / 1000) % 60).padStart(2, "0")}`;
}

/** @param {Status} now */
function listViews(now) {
  const views = new Map([[-1, "Everything"]]);
  if (now.seat >= 0) views.set(now.seat, `Seat ${now.seat}`);
  for (const { seat, name, bot } of now.seats)
    views.set(seat, `${name || `Seat ${seat}`}${bot ? " (bot)" : ""}`);
  const key = JSON.stringify([now.seat, ...views]);
  if (key === listed) return;
  listed = key;
  view.replaceChildren(...[...views].map(([seat, name]) => new Option(name, String(seat))));
  view.value = String(now.seat);
}

/** @param {Status} now */
function show(now) {
  readClock();
  if (now.speed !== status?.speed) speed.value = String(now.speed);
  status = now;
  document.title = `${now.game} · Replay · Roomtick`;
  play.textContent = now.playing ? "Pause" : "Play";
  Object.assign(seek, { min: now.firstTick, max: now.lastTick });
  if (!isDragging) seek.valueAsNumber = now.tick;
  time.textContent = `${clockText(now.ms)} / ${clockText(now.lastMs)} · tick ${now.tick}`;
  note.textContent = now.hasPage ? now.note : "No page was found for this game; give --game.";
  listViews(now);

  // A client keeps one seat and one schema for life.
  const wanted = `${now.seat} ${now.schema}`;
  if (now.hasPage && wanted !== loaded)
    frame.contentWindow?.location.replace(`/games/${now.game}/?spectate`);
  loaded = wanted;

  awaitsSeek = false;
  if (wantedTick !== undefined) goTo(wantedTick);
}

/** The keys are ones that games seldom use, as they work inside the frame too. */
function onKey(/** @type {KeyboardEvent} */ event) {
  const target = /** @type {Element} */ (event.target);
  if (!status || event.ctrlKey || event.metaKey || event.altKey) return;
  if (target.matches("textarea, input:not([type=range])")) return;
  const { tick, playing, tickHz, speed } = status;
  const skip = tickHz ? skipSeconds * tickHz : skipSeconds;
  const command = new Map(
    Object.entries({
      k: { playing: !playing },
      j: { tick: tick - skip },
      l: { tick: tick + skip },
      ",": { tick: tick - 1, playing: false },
      ".": { tick: tick + 1, playing: false },
      "<": { speed: speed / 2 },
      ">": { speed: speed * 2 },
    }),
  ).get(event.key.toLowerCase());
  if (!command) return;
  event.preventDefault();
  send(command);
}

/** Slow motion is the page's own clock running slowly, so it blends between ticks as ever. */
function slowClock(/** @type {Performance} */ clock) {
  const realNow = clock.now.bind(clock);
  let realMs = realNow();
  let pageMs = realMs;
  clock.now = readClock = () => {
    const nowMs = realNow();
    pageMs += (nowMs - realMs) * (status?.pace ?? 1);
    realMs = nowMs;
    return pageMs;
  };
}

frame.onload = () => {
  if (!frame.contentWindow) return;
  slowClock(frame.contentWindow.performance);
  frame.contentWindow.addEventListener("keydown", onKey);
};
addEventListener("keydown", onKey);
play.onclick = () => send({ playing: !status?.playing });
seek.oninput = () => goTo(seek.valueAsNumber);
seek.onpointerdown = () => (isDragging = true);
seek.onpointerup = seek.onpointercancel = () => (isDragging = false);
speed.onchange = () => send({ speed: Number(speed.value) });
view.onchange = () => send({ seat: Number(view.value) });
socket.onmessage = (/** @type {MessageEvent<string>} */ { data }) => show(JSON.parse(data));
socket.onclose = () => (note.textContent = "The replay's server has stopped.");
