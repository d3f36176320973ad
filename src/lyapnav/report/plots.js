// The plots, in pixels. Returns a function that moves their cursors to a time.
function drawPlots(run, eventNames, duration, seek) {
  const {value, level, speed, allowed, deviation} = run.curves;
  const plots = isBag(run.summary) ? [
    ["Speed", "m/s; green is what the guard would have sent", {bound: allowed, curve: speed}],
  ] : [
    ["Lyapunov value V", "m; green is the ROA's level", {bound: level, curve: value}],
    ["Speed", "m/s", {curve: speed}],
    ["Deviation from the plan", "m", {curve: deviation}],
  ];
  byId("plots").replaceChildren();
  const cursors = plots.map(([title, unit, curves]) => {
    write(write(byId("plots"), "h2", `${title} `), "small", unit);
    const svg = draw(byId("plots"), "svg", {role: "img", "aria-label": title});
    const left = 40, width = svg.clientWidth - left - 20, x = time => left + width * time / duration;
    const y = drawAxes(svg, Object.values(curves).flat().map(row => row[1]), x, duration);
    drawEvents(svg, run.events, eventNames, x);
    for (const [style, rows] of Object.entries(curves)) {
      draw(svg, "polyline", {class: style, points: points(rows.map(([time, v]) => [x(time), y(v)]))});
    }
    svg.onclick = event => seek((event.clientX - svg.getBoundingClientRect().left - left) / width * duration);
    const cursor = draw(svg, "line", {class: "cursor", y1: PLOT_TOP, y2: PLOT_BOTTOM});
    return time => cursor.setAttribute("transform", placed([x(time), 0]));
  });
  return time => cursors.forEach(move => move(time));
}

const PLOT_TOP = 8, PLOT_BOTTOM = 78;

// Round numbers that span `low` to `high` in at most about `count` steps.
function ticks(low, high, count) {
  const rough = (high - low) / count, power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 2.5, 5, 10].find(factor => factor * power >= rough);
  const first = Math.floor(low / step), last = Math.ceil(high / step);
  return Array.from({length: last - first + 1}, (_, i) => Number(((first + i) * step).toPrecision(6)));
}

// Returns the vertical scale.
function drawAxes(svg, values, x, duration) {
  const least = Math.min(0, ...values), levels = ticks(least < -0.02 ? least : 0, Math.max(0.05, ...values), 3);
  const y = value => PLOT_BOTTOM - (PLOT_BOTTOM - PLOT_TOP) * (value - levels[0]) / (levels.at(-1) - levels[0]);
  for (const level of levels) {
    draw(svg, "line", {class: "rule", x1: x(0), x2: x(duration), y1: y(level), y2: y(level)});
    draw(svg, "text", {x: x(0) - 6, y: y(level) + 4, "text-anchor": "end"}, level);
  }
  for (const time of ticks(0, duration, svg.clientWidth / 90).filter(time => time <= duration)) {
    draw(svg, "text", {x: x(time), y: PLOT_BOTTOM + 15, "text-anchor": "middle"}, `${time} s`);
  }
  return y;
}

function drawEvents(svg, events, eventNames, x) {
  for (const [kind, spans] of Object.entries(events).reverse()) {
    for (const [from, to] of spans) {
      const box = {x: x(from) - 1, width: x(to) - x(from) + 2, y: PLOT_TOP, height: PLOT_BOTTOM - PLOT_TOP};
      draw(draw(svg, "rect", {class: `event ${kind}`, ...box}), "title", {}, `${eventNames[kind]} at ${from.toFixed(1)} s`);
    }
  }
}
