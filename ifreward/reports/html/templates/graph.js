
// With as many digits as it takes for different scores to look different.
function shortScore(score, responses) {
  if (score === null) return "no score";
  const scores = new Set(responses.map((response) => response.score).filter((each) => each !== null));
  let digits = 4;
  while (new Set([...scores].map((each) => each.toPrecision(digits))).size < scores.size) digits += 1;
  return String(Number(score.toPrecision(digits)));
}

// Better responses stand higher, and each arrow points from the better to the worse by the labels.
function drawGraph({ layers, edges, responses }) {
  const svg = document.querySelector("svg").cloneNode(false);
  const add = (parent, name, attributes, text = "") => {
    const part = parent.appendChild(document.createElementNS(svg.namespaceURI, name));
    for (const [key, value] of Object.entries(attributes)) part.setAttribute(key, value);
    part.textContent = text;
    return part;
  };
  const [boxWidth, boxHeight, across, down] = [56, 34, 64, 92];
  const width = across * Math.max(3, ...layers.map((layer) => layer.length)) + 16;
  const height = down * (layers.length - 1) + boxHeight + 8;
  const places = [];
  layers.forEach((layer, depth) =>
    layer.forEach((at, column) => {
      places[at] = { x: width / 2 + across * (column - (layer.length - 1) / 2), y: 4 + depth * down, depth };
    }),
  );
  const frame = { class: "graph", width, viewBox: `0 0 ${width} ${height}`, "aria-label": "Preference graph" };
  for (const [key, value] of Object.entries(frame)) svg.setAttribute(key, value);
  svg.style.minWidth = `${0.6 * width}px`; // Any smaller cannot be read, so it scrolls instead.

  for (const [better, worse, kind] of [...edges].sort((a, b) => (b[2] === "right") - (a[2] === "right"))) {
    const [from, to] = [places[better], places[worse]];
    const lean = Math.max(-20, Math.min(20, (from.x - to.x) / 8));
    const [x1, y1, x2, y2] = [from.x - lean, from.y + boxHeight, to.x + lean, to.y];
    // An edge that skips a layer bows through the nearest gap between that layer's boxes.
    const middle = (x1 + x2) / 2;
    const skipped = to.depth - from.depth > 1 ? layers[Math.floor((from.depth + to.depth) / 2)] : [];
    const gaps = skipped.flatMap((at) => [places[at].x - across / 2, places[at].x + across / 2]);
    const bend = 2 * (gaps.sort((a, b) => Math.abs(a - middle) - Math.abs(b - middle))[0] ?? middle) - middle;
    const angle = (Math.atan2((y2 - y1) / 2, x2 - bend) * 180) / Math.PI;
    const edge = add(svg, "g", { class: kind });
    add(edge, "title", {}, `${responses[better].id} over ${responses[worse].id}: ${kind}`);
    add(edge, "path", { class: "line", d: `M${x1} ${y1}Q${bend} ${(y1 + y2) / 2} ${x2} ${y2}` });
    add(edge, "path", { class: "tip", d: "M1 0l-9 4v-8z", transform: `translate(${x2} ${y2}) rotate(${angle})` });
  }
  places.forEach(({ x, y }, at) => {
    const { id, score } = responses[at];
    const node = add(svg, "g", {});
    add(node, "title", {}, id);
    add(node, "rect", { x: x - boxWidth / 2, y, width: boxWidth, height: boxHeight, rx: 6 });
    add(node, "text", { x, y: y + 14, "font-weight": 700 }, id.length > 8 ? `${id.slice(0, 7)}…` : id);
    add(node, "text", { x, y: y + 28 }, shortScore(score, responses));
  });
  return svg;
}
