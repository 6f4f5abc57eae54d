const WAIT = 350;
const REPEAT = 45;

export default {
  template: `
    <button type="button" class="hold" title="Press once, or hold to repeat" @click="click"
        @pointerdown.left="hold" @pointerup="release" @pointerleave="release"
        @pointercancel="release"  @contextmenu.prevent>
      <q-icon :name="icon" />{{ label }}
    </button>`,
  props: { label: String, icon: String },
  emits: ["press"],
  unmounted() {
    this.release();
  },
  methods: {
    hold() {
      const repeat = () => {
        this.repeated = true;
        this.$emit("press", null);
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
      if (byKeyboard || !this.repeated) this.$emit("press", null);
    },
  },
};
