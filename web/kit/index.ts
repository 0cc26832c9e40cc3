// What the pages of games have in common.
export { fitCanvas } from "./canvas.js";
export { element } from "./dom.js";
export { attend, enter, enterAgain, enterQueue, headline, pageServer } from "./enter.js";
export { keys, onKey } from "./keys.js";
export { playerName, setPlayerName } from "./name.js";
export { networkOverlay } from "./overlay.js";
