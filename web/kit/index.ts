// What the pages of games have in common.
export { fitCanvas, penOf, type Pen } from "./canvas.js";
export { addLine, byId, element, showIfChanged, showText, wantsCalm } from "./dom.js";
export { attend, changeRoom, enter, enterAgain, enterQueue } from "./enter.js";
export { headline, pageServer } from "./enter.js";
export { keys, onKey, takeKeys } from "./keys.js";
export { playerName, setPlayerName } from "./name.js";
export { networkOverlay } from "./overlay.js";
export { readyUp, type ReadyUp } from "./ready.js";
export { leaderboardPanel } from "./leaderboard.js";
export { roomBrowser } from "./rooms.js";
export { grip, isFinger, type Grip } from "./touch.js";
