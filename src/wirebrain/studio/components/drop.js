const BATCH = 250; // files in one request
const DRAGS = ["dragover", "dragleave", "drop"];

async function filesIn(entry) {
  if (entry.isFile) return [[entry.fullPath.slice(1), await new Promise((ok, no) => entry.file(ok, no))]];
  const [reader, found] = [entry.createReader(), []];
  for (let some; (some = await new Promise((ok, no) => reader.readEntries(ok, no))).length; ) {
    for (const each of some) found.push(...(await filesIn(each)));
  }
  return found;
}

export default {
  template: `
    <div :class="['drop', { over, zone: hint, 'for-card': card }]" @dragover.prevent="over = true"
        @dragleave="over = false" @drop.prevent="drop">
      <button type="button" @click="$refs.files.click()" :disabled="busy">
        <q-spinner v-if="busy" /><q-icon v-else :name="icon" />
        <b>{{ label }}</b><span v-if="hint">{{ hint }}</span>
      </button>
      <button v-if="many && (hint || folders)" type="button" class="link" @click="$refs.folder.click()">Choose a folder</button>
      <input ref="files" type="file" hidden :multiple="many" :aria-label="label" @change="pick" />
      <input v-if="many && (hint || folders)" ref="folder" type="file" hidden webkitdirectory :aria-label="folders ? 'Folder to answer' : 'Folder'" @change="pick" />
    </div>`,
  // While it is in sight it also takes what is dropped on its `card`, or `anywhere` else.
  props: { label: String, hint: String, icon: String, many: Boolean, folders: Boolean, anywhere: Boolean, card: Boolean, url: String, bytes: Number, count: Number },
  emits: ["dropped", "refused"],
  data: () => ({ over: false, busy: false }),
  mounted() {
    if (this.anywhere || this.card) for (const type of DRAGS) addEventListener(type, this.stray);
  },
  unmounted() {
    for (const type of DRAGS) removeEventListener(type, this.stray);
  },
  methods: {
    stray(event) {
      if (event.target.closest?.(".drop") || !this.$el.offsetParent || !event.dataTransfer.types.includes("Files")) return;
      const owner = event.target.closest?.(".card")?.querySelector(".for-card");
      if ((owner?.offsetParent ? owner : null) !== (this.card ? this.$el : null)) return;
      this.over = event.type === "dragover";
      if (event.type === "drop") this.drop(event);
    },
    pick({ target }) {
      const files = [...target.files].map((file) => [file.webkitRelativePath || file.name, file]);
      target.value = "";
      this.send(files);
    },
    async drop({ dataTransfer }) {
      this.over = false;
      const items = [...dataTransfer.items].filter((item) => item.kind === "file");
      const found = items.map((item) => {
        const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
        return entry ? filesIn(entry) : [[file.name, file]];
      });
      this.send((await Promise.all(found)).flat());
    },
    async send(files) {
      if (!files.length || this.busy) return;
      this.busy = true;
      try {
        if (files.length > 1 && !this.many) throw Error("Give one file at a time here.");
        if (files.length > this.count || files.reduce((sum, [, file]) => sum + file.size, 0) > this.bytes) {
          const limit = `${this.bytes >> 20} MB in ${this.count.toLocaleString("en")} files`;
          throw Error(`The studio takes up to ${limit}. The command line takes more.`);
        }
        for (let first = 0; first < files.length; first += BATCH) {
          const body = new FormData();
          for (const [name, file] of files.slice(first, first + BATCH)) {
            body.append("name", name);
            body.append("file", file, "upload");
          }
          const answer = await fetch(`${this.url}?first=${first}`, { method: "POST", body });
          if (!answer.ok) throw Error(await answer.text());
        }
        this.$emit("dropped", null);
      } catch (error) {
        this.$emit("refused", `Nothing was uploaded. ${error.message}`);
      } finally {
        this.busy = false;
      }
    },
  },
};
