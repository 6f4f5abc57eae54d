import { ARROWS, HeatCanvas, clamp, colour, within } from "/static/scale.js";

const SIDE = 300;
const SPACING = 0.035; // of the side, between the points that a drag leaves

// A component of their own, so that a new map does not redraw hundreds of points.
const Points = {
  template: `
    <g>
      <g v-for="[x, y, side, kind] in JSON.parse(points)" :class="['point', kind]"
          :transform="'translate(' + at(x, y) + ')'">
        <circle :r="large ? 13 : 3.4" :fill="colour(side ? 1 : -1)" />
        <text v-if="large" dy="0.35em">{{ side }}</text>
        <circle v-if="kind === 'wrong'" r="18" class="ring" />
      </g>
    </g>`,
  props: { points: String, large: Boolean, at: Function },
  methods: { colour },
};

export default {
  components: { HeatCanvas, Points },
  template: `
    <div class="plane-frame">
      <div ref="plane" :class="['plane', { placing }]" :tabindex="placing ? 0 : null"
          :role="placing ? 'application' : 'img'" @keydown="key" @touchmove="placing && $event.preventDefault()"
          :aria-label="'Decision map.' + (placing ? ' Arrow keys move, and Enter places a point.' : '')"
          @pointerdown.left="begin" @pointermove="drag" @pointerup="end" @pointercancel="end">
        <HeatCanvas :map="map" class="smooth" />
        <svg viewBox="0 0 ${SIDE} ${SIDE}">
          <path v-if="!ticks" class="axis" :d="'M0,' + at(0, 0)[1] + 'h${SIDE}M' + at(0, 0)[0] + ',0v${SIDE}'" />
          <path v-else class="axis" :d="grid" />
          <path v-if="line" class="divide" :d="'M' + at(...line[0]) + 'L' + at(...line[1])" />
          <Points :points="points" :large="large" :at="at" />
          <template v-if="ticks">
            <text v-for="[x, label] in ticks[0]" class="tick" :x="at(x, 0)[0]" y="${SIDE - 4}" text-anchor="middle">{{ label }}</text>
            <text v-for="[y, label] in ticks[1]" class="tick" x="4" :y="at(0, y)[1]" dy="0.35em">{{ label }}</text>
          </template>
          <circle v-if="placing" class="cursor" r="7" :cx="cursor[0] * ${SIDE}" :cy="cursor[1] * ${SIDE}" />
        </svg>
      </div>
      <span class="axis-name up">{{ axes[1] }} →</span>
      <span class="axis-name across">{{ axes[0] }} →</span>
    </div>`,
  props: { map: Object, span: Array, points: String, line: Array, axes: Array, ticks: Array, placing: Boolean, large: Boolean },
  emits: ["place"],
  data: () => ({ cursor: [0.5, 0.5] }),
  computed: {
    grid() {
      const [across, up] = this.ticks;
      return [...across.map(([x]) => `M${this.at(x, 0)[0]},0v${SIDE}`), ...up.map(([y]) => `M0,${this.at(0, y)[1]}h${SIDE}`)].join("");
    },
  },
  created() {
    [this.low, this.high] = this.span;
  },
  methods: {
    at(x, y) {
      const scale = SIDE / (this.high - this.low);
      return [(x - this.low) * scale, (this.high - y) * scale];
    },
    place(place) {
      const [x, y] = (this.cursor = place.map((each) => clamp(each, 0, 1)));
      const size = this.high - this.low;
      this.$emit("place", [this.low + x * size, this.high - y * size]);
    },
    begin(event) {
      if (!this.placing) return;
      this.$refs.plane.setPointerCapture(event.pointerId);
      this.down = true;
      this.place(within(event, this.$refs.plane));
    },
    drag(event) {
      if (!this.down) return;
      const [x, y] = within(event, this.$refs.plane).map((each) => clamp(each, 0, 1));
      if (Math.hypot(x - this.cursor[0], y - this.cursor[1]) > SPACING) this.place([x, y]);
    },
    end() {
      this.down = false;
    },
    key(event) {
      const move = ARROWS[event.key];
      if (move) this.cursor = this.cursor.map((at, axis) => clamp(at + move[axis] / 20, 0, 1));
      else if (event.key === "Enter" || event.key === " ") this.place(this.cursor);
      else return;
      event.preventDefault();
    },
  },
};
