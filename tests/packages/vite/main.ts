import { connect } from "roomtick";
import { networkOverlay } from "roomtick/kit";
import { Dots } from "./dots.generated";

const url = new URLSearchParams(location.search).get("server") ?? "";
void connect(url)
  .join(Dots, { name: "Vite" })
  .then((room) => {
    room.input = { dx: 1 };
    networkOverlay(room);
    Object.assign(window, { room });
  });
