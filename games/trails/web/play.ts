// A room of Trails on the page: what happens in it, and the camera that follows it.
import { byId, fitCanvas, penOf, wantsCalm } from "roomtick/kit";
import { Camera, type Shot } from "./camera";
import { isOverhead, offerLeaderboard, takeName, takeSteering } from "./controls";
import { announce, named, report, Scoreboard } from "./hud";
import { drawMinimap, Scene } from "./scene";
import { bearingOf, cellsPerSecond, colourOf, placeOf, type Ride, type TrailsRoom } from "./trail";
import { Wreck, wreckSeconds } from "./wrecks";

function bikeOf(room: TrailsRoom, seat: number): Ride | undefined {
  return room.entities.Bike.find((bike) => bike.owner === seat);
}

function showCrashes(room: TrailsRoom, camera: Camera, wrecks: Set<Wreck>): void {
  /** By seat. The news of a crash comes just after its bike has gone. */
  const lastRides = new Map<number, Ride>();

  room.onDespawn("Bike", (bike) => lastRides.set(bike.owner, structuredClone(bike)));
  room.onMessage("Crash", (crash) => {
    const rider = room.get("Rider", crash.rider);
    const into = room.get("Rider", crash.into);
    if (!rider) return;
    const ride = lastRides.get(rider.owner);
    lastRides.delete(rider.owner);
    if (ride && !document.hidden) {
      const wreck = new Wreck({ ...ride, odometer: crash.odometer });
      const cells = Math.hypot(wreck.place.x - camera.shot.x, wreck.place.y - camera.shot.y);
      wrecks.add(wreck);
      if (!wantsCalm()) camera.shake += Math.max(30 - cells, 0);
    }

    const isOwn = rider.owner === room.seat;
    const obstacle = (): string | Node => {
      if (into === rider) return isOwn ? "your own trail" : "their own trail";
      return into ? named(into) : "the wall";
    };
    report(isOwn ? "You" : named(rider), " hit ", obstacle());
    if (isOwn) {
      announce("Crashed", 1.4, "into ", obstacle(), ` · score ${crash.score}`);
    } else if (into?.owner === room.seat && room.mine("Bike")) {
      announce("+10", 1, named(rider), " hit your trail");
    }
  });
}

// ---- Each of these three gives what to call in every frame. ----

function keepScores(room: TrailsRoom): () => void {
  const scoreboard = new Scoreboard();
  let scoresAreStale = true;
  const noteScores = (): void => void (scoresAreStale = true);
  for (const type of ["Rider", "Bike"] as const) {
    room.onSpawn(type, noteScores);
    room.onDespawn(type, noteScores);
  }
  room.onChange("Rider", noteScores);
  return () => {
    const isRiding = (seat: number): boolean => !!bikeOf(room, seat);
    if (scoresAreStale) scoreboard.show(room.entities.Rider, room.seat, isRiding);
    scoresAreStale = false;
  };
}

function follow(room: TrailsRoom, camera: Camera, wrecks: Set<Wreck>): (dt: number) => void {
  /** Whom the camera is on: the player, or for a spectator the leader until that one crashes. */
  let followedSeat = room.seat;
  const canvas = byId("scene");

  return (dt) => {
    const wreck = [...wrecks].find(({ ride }) => ride.owner === followedSeat);
    if (!room.mine("Rider") && !wreck && !bikeOf(room, followedSeat)) {
      followedSeat = [...room.entities.Rider].sort((a, b) => b.score - a.score)[0]?.owner ?? -1;
    }
    camera.width = canvas.clientWidth || 1;
    camera.height = canvas.clientHeight || 1;
    const isUpright = camera.height > camera.width;
    const bike = bikeOf(room, followedSeat);
    const shot: Shot = { ...camera.shot, ...(bike ? placeOf(bike) : wreck?.place) };
    if (isOverhead()) Object.assign(shot, { bearing: 0, pitch: 1.35, distance: 88 });
    else if (!bike) Object.assign(shot, { bearing: shot.bearing + 0.08, pitch: 0.7, distance: 60 });
    else if (isUpright)
      Object.assign(shot, { bearing: bearingOf(bike), pitch: 0.68, distance: 52 });
    else Object.assign(shot, { bearing: bearingOf(bike), pitch: 0.5, distance: 42 });
    camera.approach(shot, bike && bike.odometer > 0 ? 14 : 5, dt);
  };
}

function keepCount(): (bike: Ride | undefined) => void {
  let shownCount = 0;
  return (bike) => {
    const count = bike ? Math.max(Math.ceil(-bike.odometer / cellsPerSecond), 0) : 0;
    if (bike && count !== shownCount)
      announce(count > 0 ? String(count) : "Go", count > 0 ? 1 : 0.6);
    shownCount = count;
  };
}

export function play(room: TrailsRoom): void {
  const size = room.options.size;
  const canvas = byId("scene", HTMLCanvasElement);
  const minimap = penOf(byId("minimap", HTMLCanvasElement));

  fitCanvas(canvas);
  fitCanvas(minimap.canvas);
  document.body.classList.toggle("is-watching", !room.mine("Rider"));
  document.body.style.setProperty("--own", colourOf(room.seat));

  takeSteering(room);
  takeName(room);
  offerLeaderboard(room);

  const camera = new Camera({ x: size / 2, y: size / 2, bearing: 0, pitch: 1, distance: size });
  const wrecks = new Set<Wreck>();
  showCrashes(room, camera, wrecks);
  const showScores = keepScores(room);
  const moveCamera = follow(room, camera, wrecks);
  const countDown = keepCount();
  const scene = new Scene(canvas, byId("backdrop", HTMLCanvasElement));
  const nameOf = (seat: number): string =>
    room.entities.Rider.find((rider) => rider.owner === seat)?.name ?? "";

  room.onFrame((dt) => {
    for (const wreck of wrecks) if ((wreck.seconds += dt) >= wreckSeconds) wrecks.delete(wreck);
    moveCamera(dt);
    const own = room.mine("Bike");
    const world = { size, bikes: room.entities.Bike, wrecks: [...wrecks], own, nameOf };
    scene.draw(camera, world);
    drawMinimap(minimap, world);
    countDown(own);
    showScores();
  });
}
