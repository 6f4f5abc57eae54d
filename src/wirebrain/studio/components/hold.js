const WAIT = 350;
const REPEAT = 45;
const PATIENCE = 5000; // for the server's word that a press is done

// A held button waits for each press to be done, so that letting go stops it at once.
export default {
  template: `
    <button type="button" class="hold" title="Press once, or hold to repeat" @click="click"
        @keydown="isKeyHeld = $event.repeat" @pointerdown.left="hold" @pointerup="release"
        @pointerleave="release" @pointercancel="release" @contextmenu.prevent>
      <q-icon :name="icon" />{{ label }}
    </button>`,
  props: { label: String, icon: String },
  emits: ["press"],
  data: () => ({ isKeyHeld: false, waiting: 0, since: 0 }),
  unmounted() {
    this.release();
  },
  methods: {
    isBusy() {
      if (performance.now() - this.since > PATIENCE) this.waiting = 0;
      return this.waiting > 0;
    },
    press() {
      [this.waiting, this.since] = [this.waiting + 1, performance.now()];
      this.$emit("press", null);
    },
    ready() {
      this.waiting = Math.max(this.waiting - 1, 0);
    },
    hold() {
      const repeat = () => {
        this.repeated = true;
        if (!this.isBusy()) this.press();
        this.timer = setTimeout(repeat, REPEAT);
      };
      this.release();
      this.repeated = false;
      this.timer = setTimeout(repeat, WAIT);
    },
    release() {
      clearTimeout(this.timer);
    },
    click(event) {
      const byKeyboard = event.detail === 0;
      if (byKeyboard ? !(this.isKeyHeld && this.isBusy()) : !this.repeated) this.press();
    },
  },
};
