import { along, arrange, band, curve } from "/static/layout.js";
import { HeatCanvas, clamp, colour } from "/static/scale.js";

const MOST_TAB_STOPS = 24; // with more links than this, the keyboard goes by way of the neurons
const signed = (value) => (value < 0 ? "" : "+") + value.toFixed(2);

export default {
  components: { HeatCanvas },
  template: `
    <div class="network" @keydown.esc="editing = null">
      <div ref="sheet" :class="['net', { wiring }]" @pointermove="drag" @pointerup="drop" @pointercancel="wire = null"
          :style="{ width: plan.width + 'px', height: plan.height + 'px', '--size': plan.size + 'px' }"
          @click.self="editing = null; $emit('choose', '')">
        <svg :width="plan.width" :height="plan.height">
          <marker id="arrow" viewBox="0 0 8 8" refX="7" refY="4" markerWidth="8" markerHeight="8"
              markerUnits="userSpaceOnUse" orient="auto"><path d="M0 0L8 4L0 8z" /></marker>
          <rect v-for="s in plan.stacks" class="stack-frame" rx="14" :x="s.x" :y="s.y" :width="s.width" :height="s.height" />
          <g v-for="link in links" :key="link.key" :class="['link', { dim: link.dim, chosen: link.key === editing }]"
              role="button" :aria-label="link.title" :tabindex="links.length <= ${MOST_TAB_STOPS} ? 0 : null"
              @click="open(link)" @keydown.enter="open(link)">
            <path class="hit" :d="link.d"><title>{{ link.title }}</title></path>
            <path :class="{ delayed: link.delayed, silent: !link.style, bundle: link.count, band: link.band }" :d="link.band || link.d" :style="link.style"
                :marker-end="link.turns && !link.count ? 'url(#arrow)' : null" />
          </g>
          <template v-for="link in links">
            <rect v-if="link.label && !link.count" :class="['tag', { dim: link.dim }]" :x="link.at[0] - 18" :y="link.at[1] - 8" width="36" height="16" rx="8" />
            <text v-if="link.label" :class="{ dim: link.dim }" :x="link.at[0]" :y="link.at[1]" dy="0.35em">{{ link.label }}</text>
          </template>
          <path v-if="wire?.to" class="wire" :d="'M' + wire.start + 'L' + wire.to" />
        </svg>
        <button v-for="s in plan.stacks" type="button" :class="['stack-name', { chosen: selected === '/' + s.name }]"
            :style="{ left: s.x + 10 + 'px', top: s.y + 3 + 'px', maxWidth: s.width - 16 + 'px' }"
            @click="$emit('choose', '/' + s.name)">{{ s.name }}</button>
        <template v-for="layer in scene.layers" :key="layer.id">
          <button type="button" v-bind="part(layer.id)" class="layer-name" :tabindex="wiring ? 0 : -1"
              :style="{ left: plan.places[layer.id].x + 'px', top: plan.places[layer.id].top + 'px', maxWidth: Math.max(plan.gap - 6, 76) + 'px' }">
            <b><q-icon v-if="layer.frozen" name="ac_unit" title="frozen" />{{ layer.name }}</b><span>{{ layer.note }}</span>
          </button>
          <button v-if="layer.map" type="button" v-bind="part(layer.id)" class="node block" :style="at(layer.id)"
              :aria-label="layer.name + ', folded'"><HeatCanvas :map="layer.map" /></button>
          <button v-for="node in layer.nodes" :key="node.id" type="button" v-bind="part(node.id)"
              :class="['node', { firing: node.firing, strong: Math.abs(node.value) > 0.65, positive: node.value > 0, traced: node.trace }]"
              :style="at(node.id)" :title="node.title" :aria-label="node.title">
            <HeatCanvas v-if="node.map" :map="node.map" :class="{ smooth: scene.smooth }" />
            <span v-else class="fill" :style="{ background: colour(node.value) }">{{ node.text }}</span>
            <svg v-if="node.trace" viewBox="0 -1.2 1 2.4" preserveAspectRatio="none"><polyline :points="trace(node.trace)" /></svg>
            <span v-if="node.name" :class="['name', side(layer)]">{{ node.name }}</span>
          </button>
        </template>
        <div v-if="edited" class="weigh" :style="edited.popup">
          <span>{{ edited.name }}</span>
          <div>
            <input type="range" aria-label="Weight slider" :min="-reach" :max="reach" step="0.01" :value="draft" @input="weigh" />
            <input ref="number" type="number" aria-label="Weight" step="0.1" :value="draft"
                @input="draft = $event.target.value" @change="weigh" />
            <button v-if="wiring" type="button" aria-label="Remove the dendrite" @click="$emit('cut', edited.ends)"><q-icon name="delete_outline" /></button>
            <button type="button" aria-label="Close" @click="editing = null"><q-icon name="close" /></button>
          </div>
        </div>
      </div>
    </div>`,
  props: { scene: Object, selected: String, wiring: Boolean },
  emits: ["choose", "weigh", "join", "cut"],
  data: () => ({ room: 600, editing: null, draft: 0, reach: 2, wire: null, hover: null }),
  mounted() {
    this.room = this.$el.clientWidth;
    this.observer = new ResizeObserver(() => requestAnimationFrame(() => (this.room = this.$el.clientWidth)));
    this.observer.observe(this.$el);
  },
  unmounted() {
    this.observer.disconnect();
  },
  watch: {
    // Links go by the places of their neurons, which shift when one is removed.
    neurons() {
      this.editing = null;
    },
  },
  computed: {
    neurons() {
      return this.scene.layers.map((layer) => `${layer.id} ${layer.nodes.length}`).join();
    },
    plan() {
      return arrange(Vue.toRaw(this.scene), this.room);
    },
    links() {
      const { places, gap } = this.plan;
      const { links, layers, numbers } = Vue.toRaw(this.scene);
      const names = Object.fromEntries(layers.flatMap((l) => [[l.id, l.name], ...l.nodes.map((n) => [n.id, n.label])]));
      const spread = Object.fromEntries(layers.flatMap((l) => l.nodes.map((n, i) => [n.id, i - (l.nodes.length - 1) / 2])));
      const focus = this.hover?.[0] === ":" ? null : this.hover;
      return links.map(([from, to, delayed, weight, count]) => {
        const points = curve(places[from], places[to], gap, delayed);
        // Numbered links end apart, so that their numbers do not collide.
        if (numbers) for (const end of points.slice(2)) end[1] += 26 * spread[from];
        const name = `${names[from]} → ${names[to]}${delayed ? ", delayed" : ""}`;
        const size = Math.abs(weight);
        const isNumbered = !count && (numbers || focus === to);
        return {
          name, weight, delayed, count, points,
          key: [from, to, delayed].join("\n"),
          ends: [from, to, delayed],
          title: `${name}: ${count || signed(weight)}`,
          d: `M${points[0]}C${points.slice(1).join(" ")}`,
          band: count && places[from].x < places[to].x ? band(points, places[from], places[to]) : "",
          turns: places[from].x >= places[to].x,
          dim: focus && focus !== from && focus !== to,
          label: isNumbered ? signed(weight) : count && gap > 150 ? count : "",
          at: along(points, count ? 0.5 : numbers ? 0.86 : 0.35),
          style: count || size < 0.005 ? null : {
            stroke: colour(weight, Math.min(0.4 + size / 2, 0.9)),
            strokeWidth: 0.8 + (links.length > 48 ? 4 : 6) * size / (size + (numbers ? 0.6 : 2.5)),
          },
        };
      });
    },
    edited() {
      const link = this.links.find((each) => each.key === this.editing);
      if (!link) return null;
      const [x, y] = along(link.points, 0.5);
      const [left, top] = [clamp(x - 135, 0, this.plan.width - 272), clamp(y + 12, 0, this.plan.height - 78)];
      return { ...link, popup: { left: left + "px", top: top + "px" } };
    },
  },
  methods: {
    colour,
    at(id) {
      return { left: this.plan.places[id].x + "px", top: this.plan.places[id].y + "px" };
    },
    side(layer) {
      return layer.column === 0 ? "before" : layer.column === this.plan.columns - 1 ? "after" : "over";
    },
    trace(values) {
      const full = Math.max(1, ...values.map(Math.abs));
      return values.map((value, i) => `${i / (values.length - 1)},${-value / full}`).join(" ");
    },
    part(id) {
      return {
        "data-part": id,
        class: { chosen: id === this.selected, aimed: id === this.wire?.over },
        onClick: () => this.dragged || this.$emit("choose", id),
        onPointerdown: (event) => this.grab(event, id),
        // Otherwise a quick drag counts as a fling, and the browser swallows the next tap.
        onTouchmove: (event) => this.wiring && event.preventDefault(),
        onPointerenter: (event) => (this.hover = event.pointerType === "mouse" && !this.wire ? id : null),
        onPointerleave: () => (this.hover = null),
      };
    },
    open(link) {
      if (link.count) return this.$emit("choose", link.ends[1]);
      [this.editing, this.draft] = [link.key, link.weight];
      this.reach = Math.ceil(Math.abs(link.weight) + 1);
      if (matchMedia("(pointer: fine)").matches) this.$nextTick(() => this.$refs.number.select());
    },
    weigh({ target }) {
      this.draft = target.value;
      if (target.value !== "" && this.edited) this.$emit("weigh", [...this.edited.ends, target.valueAsNumber]);
    },
    pointer(event) {
      const box = this.$refs.sheet.getBoundingClientRect();
      return [event.clientX - box.left, event.clientY - box.top];
    },
    grab(event, from) {
      if (!this.wiring || event.button) return;
      event.currentTarget.setPointerCapture(event.pointerId);
      this.wire = { from, start: this.pointer(event), to: null, over: null };
    },
    drag(event) {
      if (!this.wire) return;
      const [[x, y], [x0, y0]] = [this.pointer(event), this.wire.start];
      // Only a drag that leaves the neuron is a wire, so a shaky click makes no loop.
      const over = document.elementFromPoint(event.clientX, event.clientY)?.closest("[data-part]")?.dataset.part;
      if (!this.wire.to && (over === this.wire.from || Math.hypot(x - x0, y - y0) < 12)) return;
      Object.assign(this.wire, { to: [x, y], over });
      this.hover = null;
    },
    drop() {
      if (this.wire?.over) this.$emit("join", [this.wire.from, this.wire.over]);
      this.dragged = Boolean(this.wire?.to);
      setTimeout(() => (this.dragged = false));
      this.wire = null;
    },
  },
};
