// Settings → 日记忆: a frame around the page that Python renders. The frame may post forms, and may run no script.
window.__ModuleLoader__.load({
  id: "daymem-bridge",
  factory: (require) => ({
    inject: ["slots"],
    apply(ctx) {
      const frame = {
        src: "api/daymem.panel",
        title: "daymem",
        sandbox: "allow-forms allow-same-origin",
        style: { width: "100%", height: "70vh", border: 0, borderRadius: 8 },
      };
      const section = { name: "settings.section", id: "daymem", order: 90, label: () => "日记忆" };
      ctx.slots.inject("settings.section", () => ctx.slots.register(section, () => require("react").createElement("iframe", frame)));
    },
  }),
});
