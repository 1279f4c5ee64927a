// Ties the player to its widget in Python.

const REST_MS = 200;

export default {
  render({ model, el }) {
    // Two views of one widget must not share SVG ids: the first may be in a hidden tab.
    const view = Math.random().toString(36).slice(2, 8);
    el.innerHTML = model.get("_html").replace(/( id="|href="#|url\(#)fn-id/g, `$1fn-${view}`);
    const figure = el.firstElementChild;
    // A message costs JupyterLab several times what a move costs the player. So unless Python is
    // observing the controls, it hears where they are only when they come to rest.
    let unsent, timer;
    function send() {
      clearTimeout(timer);
      if (!unsent) return;
      model.set("_positions", unsent);
      model.save_changes();
      unsent = null;
    }
    const player = mount(figure, (positions) => {
      unsent = positions;
      clearTimeout(timer);
      if (model.get("_observed")) send();
      else timer = setTimeout(send, REST_MS);
    });
    const follow = () => player.show(model.get("_positions"));
    model.on("change:_positions", follow);
    follow();
    figure.querySelector(".fn-share").hidden = true;
    // JupyterLab leaves the keys alone only if the focused element itself has this attribute.
    for (const control of figure.querySelectorAll("input, select, button, a, .fn-handle")) {
      control.dataset.lmSuppressShortcuts = "true";
    }
    // It also answers each move of the mouse with work and frames of its own, which a drag can spare.
    for (const kind of ["pointermove", "mousemove"]) {
      figure.addEventListener(kind, (event) => event.buttons && event.stopPropagation());
    }

    const status = figure.querySelector(".fn-status");
    for (const link of figure.querySelectorAll("a[download]")) {
      link.onclick = (event) => {
        event.preventDefault();
        event.stopPropagation();
        status.textContent = "Drawing…";
        send();
        model.send({ kind: link.textContent.toLowerCase(), view });
      };
    }
    model.on("msg:custom", (request, [bytes]) => {
      if (request.view !== view) return;
      status.textContent = "";
      const href = URL.createObjectURL(new Blob([bytes]));
      const download = `${figure.id}.${request.kind}`;
      Object.assign(document.createElement("a"), { href, download }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60000);
    });
    return player.pause;
  },
};
