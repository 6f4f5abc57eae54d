// Where the layers, neurons and links of a scene go, in a picture of a given width.
const HEAD = 42; // room for a layer's name
const BLOCK = 68;
const STACK_HEAD = 22;

export function arrange(scene, room) {
  const columns = Math.max(1, ...scene.layers.map((layer) => layer.column + 1));
  const size = Math.min(scene.size, Math.max(scene.smooth ? 34 : 42, Math.round(room / columns / 2.4)));
  const hasLoops = scene.layers.some((layer) => layer.loops && layer.nodes.length <= 6);
  const pitch = size + (scene.numbers || hasLoops ? 26 : 11);
  const letters = Math.max(2, ...scene.layers.flatMap((layer) => layer.nodes.map((node) => node.name?.length ?? 0)));
  const margin = Math.max(size / 2 + 8 + Math.min(7.5 * letters, 50), room < 480 ? 36 : 60);
  const widest = scene.layers.some((layer) => layer.map) ? BLOCK : size;
  const width = Math.max(room, 2 * margin + (columns - 1) * (widest + (scene.smooth ? 28 : 32)));
  const gap = columns > 1 ? Math.min((width - 2 * margin) / (columns - 1), 330) : 0;
  const xOf = (column) => width / 2 + (column - (columns - 1) / 2) * gap;
  const heightOf = (layer) => HEAD + (layer.nodes.length ? layer.nodes.length * pitch : BLOCK + 12);
  const pileHeight = (pile) => pile.reduce((sum, layer) => sum + heightOf(layer), 0);
  const piles = (layers) => [...new Set(layers.map((l) => l.column))].map((c) => layers.filter((l) => l.column === c));
  const spanOf = (layers) => [Math.min(...layers.map((l) => l.column)), Math.max(...layers.map((l) => l.column))];

  // Each stack has a band of its own. A loose layer joins one only if a stack is in its way.
  const inStack = (name) => scene.layers.filter((layer) => layer.stack === name);
  const bands = [...new Set(scene.layers.map((l) => l.stack))].filter(Boolean).map((name) => [name, inStack(name)]);
  const isCrossed = ({ column }) => bands.map(([, l]) => spanOf(l)).some(([a, b]) => a <= column && column <= b);
  const [crossed, free] = [inStack("").filter(isCrossed), inStack("").filter((l) => !isCrossed(l))];
  if (crossed.length) bands.push(["", crossed]);

  const [places, stacks] = [{}, []];
  const put = (layers, top, height) => {
    for (const pile of piles(layers)) {
      let y = top + (height - pileHeight(pile)) / 2;
      for (const layer of pile) {
        const [x, body] = [xOf(layer.column), heightOf(layer) - HEAD];
        const half = (layer.nodes.length ? size : BLOCK) / 2;
        places[layer.id] = { x, y: y + HEAD + body / 2, top: y, half, reach: layer.nodes.length ? (body - pitch + size) / 2 : half - 6 };
        layer.nodes.forEach((node, i) => (places[node.id] = { x, y: y + HEAD + (i + 0.5) * pitch, half }));
        y += heightOf(layer);
      }
    }
  };
  let bottom = 0;
  for (const [name, layers] of bands) {
    const [height, head] = [Math.max(...piles(layers).map(pileHeight)), name ? STACK_HEAD : 0];
    const [first, last] = spanOf(layers).map(xOf);
    const side = Math.min(58, gap / 2 - 2 || 58);
    if (name) stacks.push({ name, x: first - side, y: bottom + 2, width: last - first + 2 * side, height: height + head + 4 });
    put(layers, bottom + head, height);
    bottom += height + head + 16;
  }
  const height = Math.max(bottom, ...piles(free).map(pileHeight), 120);
  put(free, 0, height);
  return { width, height: height + 8, places, stacks, gap, columns, size };
}

// A link as a cubic curve: its four points.
export function curve(from, to, gap, delayed) {
  const [x0, x1] = [from.x + from.half, to.x - to.half];
  if (from === to) {
    const top = from.y - from.half;
    return [[x0, top + 12], [x0 + 46, top + 6], [x0 + 8, top - 36], [x0 - 8, top - 2]];
  }
  if (from.x === to.x) {
    const side = from.y < to.y ? 1 : -1;
    const [x, out] = [from.x + side * from.half, side * Math.min(44 + Math.abs(to.y - from.y) / 4, 90)];
    return [[x, from.y + side * 8], [x + out, from.y + side * 8], [x + out + delayed * 8, to.y - side * 8], [x + side * 2, to.y - side * 8]];
  }
  if (from.x > to.x) {
    const [start, end] = [from.x - from.half, to.x + to.half + 2];
    return [[start, from.y + 12], [start - gap / 3, from.y + 52], [end + gap / 3, to.y + 52], [end, to.y + 12]];
  }
  const [middle, bow] = [(x0 + x1) / 2, (to.x - from.x > 1.5 * gap ? 34 : 0) + delayed * 14];
  return [[x0, from.y], [middle, from.y + bow], [middle, to.y + bow], [x1, to.y]];
}

// A bundle of many dendrites as a band, which widens to the layers at its ends.
export function band(points, from, to) {
  const edge = (side) => points.map(([x, y], i) => [x, y + side * (i < 2 ? from : to).reach]);
  const [upper, lower] = [edge(-1), edge(1).reverse()];
  return `M${upper[0]}C${upper.slice(1).join(" ")}L${lower[0]}C${lower.slice(1).join(" ")}z`;
}

export function along([a, b, c, d], t) {
  const s = 1 - t;
  return [0, 1].map((k) => s * s * s * a[k] + 3 * s * s * t * b[k] + 3 * s * t * t * c[k] + t * t * t * d[k]);
}
