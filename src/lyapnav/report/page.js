// Fills in the page and plays the run. `#t=12.5` after the address opens it paused at that time.
const EVENT_NAMES = {
  shield: "Shield pulled back", guard: "Guard altered a command", alarm: "Monitor alarm",
  stale: "Stale input", escape: "Escape", replan: "New plan",
};

const isBag = summary => summary.backend === "bag";

function writeSummary({name, robot, summary, events}) {
  const percent = share => `${(100 * share).toFixed(1)}%`;
  document.title = `${name}: ${summary.outcome} - lyapnav`;
  byId("name").textContent = name;
  byId("outcome").textContent = byId("outcome").className = summary.outcome;
  byId("reason").textContent = summary.reason;
  const figures = isBag(summary) ? {
    "Time": `${summary.time.toFixed(1)} s`,
    "Guard's share": percent(summary.guard_share),
    "Robot": robot,
  } : {
    "Time": `${summary.time.toFixed(1)} s`,
    ...sweepFigures(summary, percent),
    "Most deviation": `${summary.max_deviation.toFixed(2)} m`,
    "Policy's share": percent(summary.policy_share),
    "Guard's share": percent(summary.guard_share),
    "Pose error, RMS": summary.pose_error === null ? "no pose" : `${(100 * summary.pose_error).toFixed(1)} cm`,
    "New plans": summary.replans,
    "Robot": robot,
    "Back end": summary.backend,
    "Localisation": summary.localisation,
  };
  for (const [label, figure] of Object.entries(figures)) {
    write(byId("figures"), "dt", label);
    write(byId("figures"), "dd", figure);
  }
  for (const [kind, label] of Object.entries(EVENT_NAMES)) {
    if (isBag(summary) && !["guard", "stale"].includes(kind)) continue;
    legendItem(byId("events"), "rect", kind, `${label} (${events[kind].length})`);
  }
}

function play(run) {
  const duration = Math.max(run.frames.at(-1).t, 0.05), showFrame = drawFloor(run, EVENT_NAMES);
  let time = 0, playing = false, lastTick = 0, shown = null, moveCursors;

  function seek(to) {
    time = Math.min(Math.max(to, 0), duration);
    const frame = run.frames[indexAt(run.frames, time, each => each.t)];
    if (frame !== shown) showFrame(shown = frame);
    moveCursors(time);
    byId("seek").value = time;
    byId("clock").textContent = `${time.toFixed(1)} s`;
    byId("status").textContent = run.statuses[frame.status] ?? "";
  }
  function setPlaying(on) {
    playing = on;
    byId("play").textContent = on ? "Pause" : "Play";
    if (on && time >= duration) seek(0);
  }
  function tick(now) {
    if (playing) seek(time + Math.min(now - lastTick, 100) / 1000 * byId("pace").value);
    if (playing && time >= duration) setPlaying(false);
    lastTick = now;
    requestAnimationFrame(tick);
  }
  function layOut() {
    moveCursors = drawPlots(run, EVENT_NAMES, duration, seek);
    seek(time);
  }

  byId("seek").max = duration;
  byId("seek").oninput = event => seek(Number(event.target.value));
  byId("play").onclick = () => setPlaying(!playing);
  addEventListener("resize", layOut);
  layOut();
  const asked = parseFloat(new URLSearchParams(location.hash.slice(1)).get("t"));
  if (Number.isFinite(asked)) seek(asked);
  else setPlaying(!matchMedia("(prefers-reduced-motion: reduce)").matches);
  requestAnimationFrame(tick);
}

const run = JSON.parse(byId("run").textContent);
writeSummary(run);
drawLegend(run);
play(run);
