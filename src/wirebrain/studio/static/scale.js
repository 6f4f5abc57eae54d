// The one colour scale: orange below zero, blue above, fading into the background at zero.
const NEGATIVE = [245, 147, 34];
const POSITIVE = [20, 130, 205];

export function colour(value, strength = Math.min(Math.abs(value), 1)) {
  return `rgb(${(value < 0 ? NEGATIVE : POSITIVE).join(" ")} / ${strength})`;
}

// The pixel for each signed byte of a map.
const rgba = (level) => [...(level < 0 ? NEGATIVE : POSITIVE), 2 * Math.abs(level)];
const bytes = Array.from({ length: 256 }, (_, byte) => rgba(byte < 128 ? byte : byte - 256));
const PIXELS = new Uint32Array(Uint8ClampedArray.from(bytes.flat()).buffer);

export const HeatCanvas = {
  template: `<canvas class="heat" :width="map.width" :height="map.height"></canvas>`,
  props: { map: Object },
  mounted() {
    this.draw();
  },
  updated() {
    this.draw();
  },
  watch: {
    "map.data": { handler: "draw", flush: "post" },
  },
  methods: {
    draw() {
      const key = this.map.width + this.map.data;
      if (key === this.drawn) return;
      this.drawn = key;
      const levels = atob(this.map.data);
      const image = new ImageData(this.map.width, this.map.height);
      const pixels = new Uint32Array(image.data.buffer);
      for (let i = 0; i < levels.length; i++) pixels[i] = PIXELS[levels.charCodeAt(i)];
      this.$el.getContext("2d").putImageData(image, 0, 0);
    },
  },
};

// Where a pointer is within an element, from 0 to 1 each way.
export function within(event, element) {
  const box = element.getBoundingClientRect();
  return [(event.clientX - box.left) / box.width, (event.clientY - box.top) / box.height];
}

export const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
