// Sui wallets for Roomtick: signing in, and signing a seat's updates. docs/ledger.md is the manual.
export { signIn, type PersonalSigner, type Session } from "./session.js";
export type { RoomSigner } from "./signer.js";
export { Wallet } from "./wallet.js";
