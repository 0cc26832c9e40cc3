// The page sends moves, and shows what the server made of them.
import { byId, element, enter } from "roomtick/kit";
import { Mygame as game } from "./mygame.generated";

const room = await enter(game);

for (let column = 0; column < 7; column++) {
  const onclick = (): void => room.send("Drop", { column });
  byId("board").append(element("button", { onclick, ariaLabel: `Column ${column + 1}` }));
}
room.onRefusal(({ message }) => (byId("status").textContent = message));

room.onSpawn("Disc", ({ id, column, row, seat }) => {
  const disc = element("i", { id: `disc${id}`, className: `seat${seat}` });
  disc.style.left = `calc(${column} * var(--cell))`;
  disc.style.bottom = `calc(${row} * var(--cell))`;
  byId("board").append(disc);
});
room.onDespawn("Disc", ({ id }) => byId(`disc${id}`).remove());

function show(): void {
  const { phase, turn } = room.state;
  const players = [...room.entities.Player].sort((a, b) => a.owner - b.owner);
  const badges = players.map(({ name, wins, owner }) => {
    const className = `seat${owner} ${owner === turn ? "moves" : ""}`;
    return element("b", { className }, `${name} · ${wins}`);
  });
  byId("players").replaceChildren(...badges);
  const name = players.find(({ owner }) => owner === turn)?.name;
  byId("status").textContent = {
    playing: turn === room.seat ? "Your turn" : `${name} is thinking…`,
    won: turn === room.seat ? "You win!" : `${name} wins`,
    drawn: "A draw",
  }[phase];
}
room.onState(show);
room.onSpawn("Player", show);
room.onChange("Player", show);
