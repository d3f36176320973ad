// The map, in metres with y up. Returns a function that shows one frame.
function drawFloor(run, eventNames) {
  const {scene} = run, [[left, bottom], [right, top]] = scene.view, svg = byId("floor");
  svg.setAttribute("viewBox", `${left} ${-top} ${right - left} ${top - bottom}`);
  const floor = draw(svg, "g", {transform: "scale(1 -1)"}), dot = Math.max(right - left, top - bottom) / 150;
  const disc = (parent, style, [cx, cy], r) => draw(parent, "circle", {class: style, cx, cy, r});
  const line = (style, rows = []) => draw(floor, "polyline", {class: style, points: points(rows)});
  const path = run.path.map(row => row.slice(1));

  const showSwept = drawSwept(floor, run);
  if (scene.map) drawCells(floor, scene.map, "ghost");
  if (scene.world) drawCells(floor, scene.world, "wall");
  for (const obstacle of scene.obstacles) disc(floor, "cat", obstacle, obstacle[2]);
  disc(floor, "goal", scene.goal, Math.max(0.1, dot));
  const roas = draw(floor, "g");
  line("future", path);
  const plan = line("plan"), refined = line("refined"), driven = line("path");
  disc(floor, "start", scene.start, dot * 0.8);
  for (const kind of run.summary.task === "sweep" ? [] : ["shield", "guard"]) {
    for (const [time] of run.events[kind]) {
      const mark = disc(floor, kind, path[indexAt(run.path, time, row => row[0])], dot * 0.7);
      draw(mark, "title", {}, `${eventNames[kind]} at ${time.toFixed(1)} s`);
    }
  }
  drawMissed(floor, run, dot);
  const actors = scene.actors.map(radius => disc(floor, "walker", [0, 0], radius));
  const robot = draw(floor, "g");
  draw(robot, "polygon", {class: "body", points: points(scene.body)});
  draw(robot, "line", {class: "nose", x2: Math.max(...scene.body.map(point => point[0]))});

  const roa = (style, pose) => draw(roas, "polygon", {class: style, points: points(scene.roa), transform: placed(pose)});
  return frame => {
    roas.replaceChildren();
    for (const subgoal of frame.chain) roa("roa", subgoal);
    if (frame.target) roa("target", frame.target);
    plan.setAttribute("points", points(run.routes[frame.route] ?? []));
    refined.setAttribute("points", points(frame.chain));
    const behind = path.slice(0, indexAt(run.path, frame.t, row => row[0]) + 1);
    driven.setAttribute("points", points(behind));
    showSwept(behind);
    actors.forEach((actor, i) => actor.setAttribute("transform", placed(frame.actors[i])));
    robot.setAttribute("transform", placed(frame.pose));
  };
}

// The picture is a mask, so that the style sheet chooses the colour.
function drawCells(floor, {png, pose, size: [width, height]}, style) {
  const group = draw(floor, "g", {transform: placed(pose)});
  const mask = draw(group, "mask", {id: `${style}-cells`});
  draw(mask, "image", {href: png, width, height, preserveAspectRatio: "none"});
  draw(group, "rect", {class: style, width, height, mask: `url(#${style}-cells)`});
}

function drawLegend({scene, summary}) {
  const items = isBag(summary) ? [
    ["polyline", "path", "Path, by matching scans"],
    ["circle", "goal", "End"],
    ["rect", "wall", "Solid in the scans"],
    ["circle", "guard", "Guard would step in"],
  ] : [
    ["polyline", "plan", "Plan"],
    ["polyline", "refined", "Refined plan"],
    ["rect", "roa", "Regions of attraction"],
    ["rect", "target", "The one steered to"],
    ["polyline", "path", "True path"],
    ["circle", "goal", "Goal"],
    scene.obstacles.length && ["circle", "cat", "Unmapped obstacle"],
    scene.actors.length && ["circle", "walker", "Walking actor"],
    ["rect", "wall", scene.mapped ? "Solid" : "Solid (no map given)"],
    scene.map && ["rect", "ghost", "Solid on the map only"],
    summary.task !== "sweep" && ["circle", "shield", "Shield pulled back"],
    summary.task !== "sweep" && ["circle", "guard", "Guard stepped in"],
  ];
  for (const item of items.filter(Boolean)) legendItem(byId("legend"), ...item);
}
