// What the pages of games have in common.
export { fitCanvas } from "./canvas.js";
export { byId, element } from "./dom.js";
export { attend, changeRoom, enter, enterAgain, enterQueue } from "./enter.js";
export { headline, pageServer } from "./enter.js";
export { keys, onKey } from "./keys.js";
export { playerName, setPlayerName } from "./name.js";
export { networkOverlay } from "./overlay.js";
export { readyUp, type ReadyUp } from "./ready.js";
export { leaderboardPanel } from "./leaderboard.js";
export { roomBrowser } from "./rooms.js";
