// Small helpers. Text only ever goes in through textContent.
const byId = id => document.getElementById(id);
const points = rows => rows.map(row => `${row[0]},${row[1]}`).join(" ");
const placed = ([x, y, yaw = 0, scale = 1]) => `translate(${x} ${y}) rotate(${yaw * 180 / Math.PI}) scale(${scale})`;

function draw(parent, tag, attributes = {}, text = "") {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.textContent = text;
  return parent.appendChild(node);
}

function write(parent, tag, text = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), {textContent: text}));
}

function legendItem(list, shape, style, text) {
  const shapes = {
    polyline: {points: "0,7 24,7"},
    circle: {cx: 12, cy: 7, r: 5.5},
    rect: {x: 1, y: 1, width: 22, height: 12, rx: 2},
  };
  const item = write(list, "li");
  draw(draw(item, "svg"), shape, {class: style, ...shapes[shape]});
  write(item, "span", text);
}

// The index of the last row whose time is not after `time`, or 0.
const indexAt = (rows, time, timeOf) => Math.max(rows.findLastIndex(row => timeOf(row) <= time), 0);
