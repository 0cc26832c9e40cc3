// The dialog in which a player creates, imports or looks at a wallet.
import { byId, element } from "roomtick/kit";
import { Wallet } from "roomtick/wallet";

const dialog = byId("wallet", HTMLDialogElement);
const typed = byId("typed", HTMLTextAreaElement);

function showFault(error: unknown): void {
  const words = error instanceof Error ? error.message : "";
  byId("fault").textContent = words && `${words[0]!.toUpperCase()}${words.slice(1)}.`;
}

function showPart(phrase?: string, current?: Wallet): void {
  byId("choose").hidden = !!phrase;
  byId("created").hidden = !phrase;
  byId("current").hidden = byId("back").hidden = !current;
  byId("phrase").replaceChildren(...(phrase?.split(" ") ?? []).map((it) => element("li", {}, it)));
  byId("full-address").textContent = current?.address ?? "";
  byId("secret").textContent = current?.exportSecret() ?? "";
}

/** Gives the wallet that the player ends up with, which is saved if the browser allows. */
export function chooseWallet(current?: Wallet): Promise<Wallet> {
  let chosen = current;
  const choose = (wallet: Wallet): void => {
    (chosen = wallet).save();
    dialog.close();
  };
  byId("create").onclick = () => {
    const { wallet, phrase } = Wallet.create();
    showPart(phrase);
    byId("noted").onclick = () => choose(wallet);
  };
  byId("choose").onsubmit = (event) => {
    event.preventDefault();
    try {
      choose(Wallet.import(typed.value));
    } catch (error) {
      showFault(error);
    }
  };
  byId("back").onclick = () => dialog.close();
  showPart(undefined, current);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      if (!chosen) return dialog.showModal();
      typed.value = "";
      showFault(undefined);
      showPart();
      resolve(chosen);
    };
  });
}

export async function savedOrChosenWallet(): Promise<Wallet> {
  try {
    return Wallet.load() ?? (await chooseWallet());
  } catch {
    showFault(new Error("the wallet that this browser kept is damaged; import it again"));
    return chooseWallet();
  }
}
