import { frame, join, leave } from "/static/camera.js";

const EVERY = 80; // milliseconds between live frames
const IN_FLIGHT = 2; // so that a slow computer answers fewer frames, and never old ones
const PATIENCE = 5000;

export default {
  template: `<video class="viewfinder" autoplay muted playsinline aria-label="What the camera sees"></video>`,
  props: { live: Boolean },
  emits: ["frame", "failed"],
  mounted() {
    [this.video, this.waiting, this.since] = [this.$el, 0, 0];
    join(this.video, () => this.$emit("failed", "NotFoundError")).catch((error) => this.$emit("failed", error.name));
    if (this.live) this.timer = setInterval(this.send, EVERY);
  },
  unmounted() {
    clearInterval(this.timer);
    leave(this.video);
  },
  methods: {
    send() {
      if (performance.now() - this.since > PATIENCE) this.waiting = 0;
      const data = !document.hidden && window.socket.connected && this.waiting < IN_FLIGHT && frame();
      if (!data) return;
      [this.waiting, this.since] = [this.waiting + 1, performance.now()];
      this.$emit("frame", data);
    },
    ready() {
      this.waiting = Math.max(this.waiting - 1, 0);
    },
  },
};
