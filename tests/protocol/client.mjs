// Units, joining and posts of docs/protocol.md, over WebSocket.
import { randomBytes } from "node:crypto";
import { EventEmitter } from "node:events";

import WebSocket from "ws";

import { Reader, Writer } from "./bits.mjs";
import { Picture } from "./frames.mjs";
import { parseSchema } from "./schema.mjs";
import { meaning, readValue, writeValue } from "./values.mjs";

export const Kind = { frame: 0, input: 1, post: 2, part: 3, loosePost: 4, confirm: 5, report: 6, join: 8, seated: 9, close: 10, notice: 14 };
const [REDIRECT, LEFT, AS_TOOL, NEVER] = [0, 1, 2, 65535];

/** Emits "frame", "notice" (kind), "message" (name, value), "reply" (number, value), "refusal" (number, reason,
 * detail), "close" (reason, detail) and "error". What it sends is given as codes: see values.mjs. */
export class Client extends EventEmitter {
  seated = { ticket: "", turn: 0, epoch: 0 };
  nonce = randomBytes(8);
  lastPost = 0;
  sentPosts = 0;

  /** `texts` are the first of the JOIN's eight. */
  constructor(origin, { game, name = "", options = "", room = 0, spectate = 0, how = 0, texts = [] }) {
    super();
    Object.assign(this, { origin, game, name, options, room, spectate, how, texts });
    this.dial(0);
  }

  dial(place) {
    this.hangUp();
    let stream = Buffer.alloc(0);
    const socket = (this.socket = new WebSocket(`${this.origin.replace("http", "ws")}/connect?to=${place}`));
    this.parts = [];
    socket.on("error", (error) => this.socket === socket && this.emit("error", error));
    socket.on("open", () => {
      this.join();
      this.reports = setInterval(() => this.report(), 500).unref();
    });
    socket.on("message", (data) => {
      stream = Buffer.concat([stream, data]);
      try {
        for (let headBytes; this.socket === socket && (headBytes = stream.findIndex((byte) => byte < 128) + 1); ) {
          const head = new Reader(stream).varint();
          const end = headBytes + Math.floor(head / 16);
          if (end > stream.length) break;
          this.take(head % 16, stream.subarray(headBytes, end));
          stream = stream.subarray(end);
        }
      } catch (error) {
        this.hangUp();
        this.emit("error", error);
      }
    });
  }

  hangUp() {
    clearInterval(this.reports);
    this.socket?.terminate();
    this.socket = null;
  }

  send(kind, writer) {
    const body = writer.done();
    this.socket.send(new Writer().varint(16 * body.length + kind).bytes(body).done());
  }

  report() {
    this.send(Kind.report, new Writer().bits(16, Math.floor(performance.now() / 0.256)).bits(16, 0).bits(16, NEVER).bits(8, 0));
    if (this.picture) this.send(Kind.confirm, new Writer().varint(this.lastPost));
  }

  join() {
    const { ticket, turn, epoch } = this.seated;
    const join = new Writer().varint(1).blob(this.game).bits(64, 0).blob(this.name).blob(this.options);
    join.varint(this.room).bits(8, this.spectate).blob(ticket).varint(this.lastPost).varint(turn).bytes(this.nonce).varint(epoch);
    if (!ticket) join.varint(this.how).varint(AS_TOOL).varint(0);
    for (let text = 0; !ticket && text < 8; text++) join.blob(this.texts[text] ?? "");
    this.picture = null;
    this.send(Kind.join, join);
  }

  take(kind, body) {
    const reader = new Reader(body);
    if (kind === Kind.seated) {
      this.takeSeat(reader);
    } else if (kind === Kind.frame) {
      this.picture.read(reader);
      reader.end();
      this.emit("frame");
    } else if (kind === Kind.part) {
      this.parts.push(body);
    } else if (kind === Kind.post) {
      this.lastPost++;
      this.takePost(new Reader(Buffer.concat([...this.parts.splice(0), body])));
    } else if (kind === Kind.loosePost) {
      this.takePost(reader);
    } else if (kind === Kind.notice && reader.varint() === REDIRECT) {
      this.dial(reader.varint());
    } else if (kind === Kind.notice) {
      this.emit("notice", body[0]);
    } else if (kind === Kind.close) {
      this.hangUp();
      this.emit("close", reader.varint(), reader.text());
    }
  }

  takeSeat(reader) {
    const seated = (this.seated = { room: reader.varint(), seat: reader.varint(), ticket: reader.bytes(30) });
    for (const name of ["turn", "serverHas", "serverGoesOn", "holdMs", "route", "epoch"]) seated[name] = reader.varint();
    seated.rules = reader.bytes(8);
    for (const name of ["code", "player", "token", "schema"]) seated[name] = reader.text();
    this.schema = parseSchema(seated.schema);
    seated.options = readValue(reader, this.schema.options, true);
    reader.end();
    this.lastPost = seated.serverGoesOn;
    this.sentPosts = seated.serverHas;
    this.picture = new Picture(this.schema);
  }

  takePost(reader) {
    const tag = reader.varint();
    const { name, record, reply } = this.schema.messages[(tag - 1) >> 1] ?? {};
    const read = (type) => meaning(type, readValue(reader, type));
    if (tag === 0) this.emit("refusal", reader.varint(), reader.varint(), reader.text());
    else if (tag % 2) this.emit("message", name, read(record));
    else this.emit("reply", reader.varint(), read(reply));
    reader.end();
  }

  /** Gives the post's number. */
  post(name, codes) {
    const type = this.schema.messages.findIndex((message) => message.name === name);
    this.send(Kind.post, writeValue(new Writer().varint(1 + 2 * type), this.schema.messages[type].record, codes));
    return ++this.sentPosts;
  }

  input(codes) {
    const unit = new Writer().bits(16, this.picture.tick + 2).bits(8, 1).varint(0);
    if (this.schema.rewinds) unit.varint(0);
    this.send(Kind.input, unit.blob(writeValue(new Writer(), this.schema.input, codes).done()));
  }

  leave() {
    this.send(Kind.close, new Writer().varint(LEFT).blob(""));
  }
}
