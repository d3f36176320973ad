// A sweep's own parts of the page: its figures, the floor under the brush, and what was missed.
function sweepFigures(summary, percent) {
  if (summary.task !== "sweep") return {};
  return {
    "Swept, truly": percent(summary.coverage),
    "Swept, as reported": percent(summary.reported_coverage),
    "Driven": `${summary.distance.toFixed(0)} m`,
  };
}

// Returns a function that shows the floor swept along some points.
function drawSwept(floor, {summary, scene}) {
  if (summary.task !== "sweep") return () => {};
  const swept = draw(floor, "polyline", {class: "swept", "stroke-width": scene.brush});
  return path => swept.setAttribute("points", points(path));
}

function drawMissed(floor, {summary}, dot) {
  if (summary.task !== "sweep") return;
  legendItem(byId("legend"), "rect", "swept", "Swept floor");
  if (!summary.missed.length) return;
  const card = Object.assign(write(document.querySelector("main"), "section"), {className: "card"});
  write(card, "h2", "Missed, as numbered on the map");
  const list = write(card, "ol");
  summary.missed.forEach(({x, y, area, why}, i) => {
    write(list, "li", `${area.toFixed(2)} m² at (${x}, ${y}): ${why}.`);
    draw(floor, "text", {class: "missed", transform: `translate(${x} ${y}) scale(${dot / 3} ${-dot / 3})`}, i + 1);
  });
}
