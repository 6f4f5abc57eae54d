import { ARROWS, clamp, within } from "/static/scale.js";

export default {
  template: `
    <div class="paint" tabindex="0" role="application" :style="{ '--across': width }"
        aria-label="Paint grid. Arrow keys move, space flips a cell, and shift with an arrow paints."
        @pointerdown.left="begin" @pointermove="drag" @pointerup="end" @pointercancel="end"
        @touchmove.prevent @keydown="key">
      <i v-for="(cell, at) in shown" :class="{ ink: cell, ghost: ghost?.[at] === '1', cursor: at === cursor }"></i>
    </div>`,
  props: { width: Number, cells: String, ghost: String },
  emits: ["paint"],
  data: () => ({ cursor: 0, stroke: null, wet: {} }),
  computed: {
    height() {
      return this.cells.length / this.width;
    },
    // Cells of the present stroke show at once, before the server has answered.
    shown() {
      return [...this.cells].map((cell, at) => this.wet[at] ?? cell === "1");
    },
  },
  watch: {
    cells() {
      if (!this.stroke) this.wet = {};
    },
  },
  methods: {
    place(event) {
      const [x, y] = within(event, this.$el);
      return [x * this.width, y * this.height];
    },
    cellAt(x, y) {
      const column = clamp(Math.floor(x), 0, this.width - 1);
      return clamp(Math.floor(y), 0, this.height - 1) * this.width + column;
    },
    paint(cells, ink) {
      cells = [...new Set(cells)].filter((at) => this.shown[at] !== ink);
      for (const at of cells) this.wet[at] = ink;
      if (cells.length) this.$emit("paint", { cells, ink });
    },
    begin(event) {
      this.$el.setPointerCapture(event.pointerId);
      const last = this.place(event);
      this.cursor = this.cellAt(...last);
      this.stroke = { last, ink: !this.shown[this.cursor] };
      this.drag(event);
    },
    drag(event) {
      if (!this.stroke) return;
      const [[x0, y0], [x, y]] = [this.stroke.last, this.place(event)];
      const steps = Math.ceil(2 * Math.hypot(x - x0, y - y0)) || 1;
      const between = (_, i) => this.cellAt(x0 + ((x - x0) * i) / steps, y0 + ((y - y0) * i) / steps);
      this.paint(Array.from({ length: steps + 1 }, between), this.stroke.ink);
      this.stroke.last = [x, y];
    },
    end() {
      this.stroke = null;
    },
    key(event) {
      const move = ARROWS[event.key];
      if (move) {
        const [x, y] = [this.cursor % this.width, Math.floor(this.cursor / this.width)];
        const ink = this.shown[this.cursor];
        this.cursor = this.cellAt(x + move[0], y + move[1]);
        if (event.shiftKey) this.paint([this.cursor], ink);
      } else if (event.key === " " || event.key === "Enter") {
        this.paint([this.cursor], !this.shown[this.cursor]);
      } else return;
      event.preventDefault();
    },
  },
};
