import { frame } from "/static/camera.js";

const EVERY = 200; // milliseconds between frames

export default {
  template: `
    <button type="button" :class="['hold', { recording: timer }]" @pointerdown.left="begin"
        @pointerup="end" @pointercancel="end" @blur="end" @contextmenu.prevent
        @keydown.space.enter.prevent="begin" @keyup.space.enter.prevent="end"
        @click="$event.detail || take()">
      <q-icon name="fiber_manual_record" />Hold to record
    </button>`,
  emits: ["frame"],
  data: () => ({ timer: 0 }),
  unmounted() {
    this.end();
  },
  methods: {
    take() {
      const data = frame();
      if (data) this.$emit("frame", data);
    },
    begin({ pointerId }) {
      if (this.timer) return;
      // The first thumbnails push the button away from under the pointer.
      if (pointerId !== undefined) this.$el.setPointerCapture(pointerId);
      this.take();
      this.timer = setInterval(this.take, EVERY);
    },
    end() {
      clearInterval(this.timer);
      this.timer = 0;
    },
  },
};
