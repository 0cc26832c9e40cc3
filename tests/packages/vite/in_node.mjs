// node in_node.mjs URL: joins, and prints the name on its dot.
import { connect } from "roomtick";
import "roomtick/wallet";
import WebSocket from "ws";

import { Dots } from "./dots.generated.js";

const room = await connect(process.argv[2], { WebSocket }).join(Dots, { name: "Node" });
console.log(room.mine("Dot").name);
await room.leave();
