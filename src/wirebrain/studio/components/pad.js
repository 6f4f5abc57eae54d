import { ARROWS, clamp, within } from "/static/scale.js";

const SIDE = 224;
const PEN = 14;
const PAUSE = 80; // milliseconds between pictures sent during a stroke

export default {
  template: `
    <div class="pad" tabindex="0" role="application" @keydown="key" @touchmove.prevent
        aria-label="Drawing pad. Arrow keys move the pen, and draw while shift is held."
        @pointerdown.left="begin" @pointermove="drag" @pointerup="end" @pointercancel="end">
      <canvas ref="paper" width="${SIDE}" height="${SIDE}"></canvas>
      <span v-if="blank">Draw here</span>
      <i :style="{ left: pen[0] * 100 + '%', top: pen[1] * 100 + '%' }"></i>
    </div>`,
  emits: ["drawn"],
  data: () => ({ pen: [0.5, 0.5], blank: true }),
  mounted() {
    this.context = this.$refs.paper.getContext("2d", { willReadFrequently: true });
    Object.assign(this.context, { lineWidth: PEN, lineCap: "round", fillStyle: "#fff" });
    this.clear();
  },
  methods: {
    clear() {
      this.blank = true;
      this.context.fillRect(0, 0, SIDE, SIDE);
    },
    lineTo(place) {
      this.context.beginPath();
      this.context.moveTo(this.pen[0] * SIDE, this.pen[1] * SIDE);
      this.context.lineTo(place[0] * SIDE + 0.01, place[1] * SIDE);
      this.context.stroke();
      [this.pen, this.blank] = [place, false];
    },
    send() {
      this.sent = performance.now();
      this.$emit("drawn", this.$refs.paper.toDataURL("image/png").split(",")[1]);
    },
    begin(event) {
      this.$el.setPointerCapture(event.pointerId);
      [this.down, this.sent, this.pen] = [true, performance.now(), within(event, this.$el)];
      this.drag(event);
    },
    drag(event) {
      if (!this.down) return;
      this.lineTo(within(event, this.$el));
      if (performance.now() - this.sent > PAUSE) this.send();
    },
    end() {
      if (this.down) this.send();
      this.down = false;
    },
    key(event) {
      const move = ARROWS[event.key];
      if (!move) return;
      event.preventDefault();
      const place = this.pen.map((at, axis) => clamp(at + move[axis] / 16, 0, 1));
      if (!event.shiftKey) return void (this.pen = place);
      this.lineTo(place);
      this.send();
    },
  },
};
