// Ranked Trails in the browser: signs in with a wallet, and then plays as Trails does.
import { byId, enter, pageServer } from "roomtick/kit";
import { signIn } from "roomtick/wallet";
import { runBooth } from "./booth";
import { shortAddress } from "./hud";
import { play } from "./play";
import { Trails } from "./trails.generated";
import { chooseWallet, savedOrChosenWallet } from "./wallet";

/** The arena's markup is that of the plain page. */
async function addArena(): Promise<void> {
  const markup = await (await fetch("./")).text();
  document.body.prepend(...new DOMParser().parseFromString(markup, "text/html").body.children);
  Object.assign(byId("other"), { href: "./", textContent: "Play unranked" });
}

const [wallet] = await Promise.all([savedOrChosenWallet(), addArena()]);
const signingIn = signIn(location.origin, wallet);
// Through `enter`, a failure to sign in is shown as a failure to join is.
pageServer({ token: async () => (await signingIn).token });
const options = { ranked: true, size: 200, bots: 8 };
let room = await enter(Trails, { options });
const session = await signingIn;
// The tab has reclaimed a seat that it took with another wallet.
if (room.player !== session.player) room = await enter(Trails, { options, insteadOf: room });

if (room.mine("Purse")) {
  const signer = session.sign(room);
  room.onMessage("Ranked", () => signer.flush());
}
play(room);
runBooth(room);

const address = byId("address");
address.textContent = shortAddress(wallet.address);
address.onclick = async () => {
  if ((await chooseWallet(wallet)).address === wallet.address) return;
  await room.leave();
  location.reload();
};
