// Moves the marks of a figure that live.py wrote. It only draws: every number comes from Python.

const SWEEP_MS = 6000;

function fixed(number, decimals) {
  if (Number.isNaN(number)) return "undefined";
  const digits = Number.isFinite(number) ? Math.abs(number).toFixed(decimals) : "∞";
  return (number < 0 && /[1-9∞]/.test(digits) ? "−" : "") + digits;
}

function formulaPath({ x, y, end }, values) {
  const [xs, ys] = [values[x], values[y]];
  let data = "";
  let pen = "M";
  for (let i = 0, n = Math.max(xs.length, ys.length); i < n; i++) {
    const [across, down] = [xs[i % xs.length], ys[i % ys.length]];
    if (!Number.isNaN(across + down)) {
      data += `${pen}${Math.round(across)} ${Math.round(down)}`;
      pen = "L";
    } else if (!end) pen = "M";
  }
  return data && data + end;
}

function formulaText({ parts, missing }, values) {
  const number = (part) => values[part[0]][0];
  const lost = parts.some((part) => Array.isArray(part) && !Number.isFinite(number(part)));
  if (lost && missing !== null) return missing;
  return parts.map((part) => (Array.isArray(part) ? fixed(number(part), part[1]) : part)).join("");
}

function controlText({ texts, decimals }, position) {
  if (texts) return texts[position];
  const parts = position.flatMap((v, k) => (decimals[k] === null ? [] : fixed(v, decimals[k])));
  return parts.length > 1 ? `(${parts.join(", ")})` : parts.join("");
}

const same = (a, b) => String(a) === String(b);

// Replacing the text node instead would make the browser match the whole page's styles again.
function write(span, text) {
  const node = span.firstChild ?? span.appendChild(new Text());
  if (node.data !== text) node.data = text;
  // A formula's readout may outgrow the room that was kept for it.
  const slot = span.parentNode.dataset;
  if (text.length > slot.longest?.length) slot.longest = text;
}

function keepInside({ limits, decimals }, point) {
  return limits.map(([low, high], k) =>
    Math.min(high, Math.max(low, Number(point[k].toFixed(decimals[k] ?? 0)))),
  );
}

// A position is the index of a stop, or a point's [x, y]. `onMove` hears of the reader's changes.
function mount(figure, onMove = () => {}) {
  const all = (selector) => [...figure.querySelectorAll(selector)];
  const script = JSON.parse(figure.querySelector("script").textContent);
  const { controls } = script;
  const [marks, readouts, handles] = [".fn-mark", ".fn-readout > span", ".fn-handle"].map(all);
  const labels = all(".fn-value > span");
  const inputs = all(".fn-control").map((row) => row.querySelector("input, select"));
  const start = controls.map((control) => control.start);
  const replay = compile(script.tape, start);
  const drawn = marks.map((mark) => mark.getAttribute("d"));
  let positions = [];

  function show(next) {
    const moved = next.map((position, i) => !same(position, positions[i]));
    if (!moved.includes(true)) return;
    positions = next;
    const values = replay(positions);
    const row = ({ by, rows }) =>
      rows[by.reduce((index, i) => index * controls[i].texts.length + positions[i], 0)];
    script.marks.forEach((mark, i) => {
      if (!mark.rows && !("x" in mark)) return;
      const data = mark.rows ? row(mark) : formulaPath(mark, values);
      if (data !== drawn[i]) marks[i].setAttribute("d", (drawn[i] = data));
    });
    script.readouts.forEach((readout, i) => {
      if (readout.rows) write(readouts[i], row(readout));
      else if (readout.parts) write(readouts[i], formulaText(readout, values));
    });
    controls.forEach((control, i) => {
      if (!moved[i]) return;
      write(labels[i], controlText(control, positions[i]));
      if (control.stops) {
        inputs[i].value = positions[i];
        inputs[i].setAttribute("aria-valuetext", labels[i].textContent);
      } else if (control.texts) inputs[i].selectedIndex = positions[i];
    });
    for (const handle of handles) {
      const i = handle.dataset.control;
      if (!moved[i]) continue;
      handle.setAttribute("aria-valuenow", positions[i][0]);
      handle.setAttribute("aria-valuetext", labels[i].textContent);
      if (!handle.matches(".fn-held")) place(handle);
    }
  }

  function place(handle) {
    const point = positions[handle.dataset.control];
    const [x, y] = limitsOf(handle.parentNode).map(([a, b], k) => (point[k] - a) / (b - a));
    Object.assign(handle.style, { left: `${100 * x}%`, top: `${100 * (1 - y)}%` });
  }

  // A point's mark follows a drag. Its handles wait unseen until the end, because moving one makes
  // the browser sort the whole page into layers again.
  function hold(i, held) {
    for (const handle of handles.filter((handle) => Number(handle.dataset.control) === i)) {
      handle.classList.toggle("fn-held", held);
      place(handle);
    }
  }

  function moveAll(next) {
    show(next);
    onMove(next);
  }

  const move = (i, position) => moveAll(positions.map((old, k) => (k === i ? position : old)));
  const pause = addPlay(figure, script, () => positions[script.sweep], move);
  inputs.forEach((input, i) =>
    input?.addEventListener("input", () => {
      if (i === script.sweep) pause();
      move(i, input.selectedIndex ?? input.valueAsNumber);
    }),
  );
  for (const field of all(".fn-field")) addDragging(field, controls, (i) => positions[i], move, hold);
  figure.querySelector(".fn-reset").onclick = () => {
    pause();
    moveAll(start);
  };
  figure.querySelector(".fn-share").onclick = () => share(figure, script, positions);
  addFullScreen(figure);
  figure.classList.add("fn-live");
  show(positionsInLink(script));
  return { show, pause };
}

// Returns the function that pauses.
function addPlay(figure, { controls, sweep }, current, move) {
  const button = figure.querySelector(".fn-play");
  if (!button) return () => {};
  const stops = controls[sweep].texts.length;
  let request = null;
  function pause() {
    cancelAnimationFrame(request);
    request = null;
    write(button, "Play");
  }
  button.onclick = () => {
    if (request !== null) return pause();
    write(button, "Pause");
    const [from, began] = [current() + 1, performance.now()];
    (function tick() {
      const stop = (from + Math.floor((stops * (performance.now() - began)) / SWEEP_MS)) % stops;
      if (stop !== current()) move(sweep, stop);
      request = requestAnimationFrame(tick);
    })();
  };
  return pause;
}

const limitsOf = (field) => JSON.parse(field.dataset.limits);

function addDragging(field, controls, current, move, hold) {
  const handles = [...field.children];
  const put = (handle, point) => {
    const i = Number(handle.dataset.control);
    move(i, keepInside(controls[i], point));
  };
  const follow = (handle, event) => {
    const box = field.getBoundingClientRect();
    const at = [(event.clientX - box.left) / box.width, (box.bottom - event.clientY) / box.height];
    put(handle, limitsOf(field).map(([a, b], k) => a + at[k] * (b - a)));
  };
  const nearest = (event) => {
    const distance = (handle) => {
      const { x, y, width, height } = handle.getBoundingClientRect();
      return Math.hypot(x + width / 2 - event.clientX, y + height / 2 - event.clientY);
    };
    return handles.reduce((best, other) => (distance(other) < distance(best) ? other : best));
  };
  let held = null;
  let dragging = false;
  field.onpointerdown = (event) => {
    if (event.button) return;
    release();
    held = nearest(event);
    // A finger that lands away from a handle may be scrolling, so it moves one only when it lifts.
    dragging = event.pointerType !== "touch" || event.target !== field;
    if (dragging) hold(Number(held.dataset.control), true);
    field.setPointerCapture(event.pointerId);
  };
  field.onpointermove = (event) => {
    if (held && dragging) follow(held, event);
  };
  field.onpointerup = (event) => {
    if (held) follow(held, event);
    held?.focus({ preventScroll: true });
    release();
  };
  function release() {
    if (held) hold(Number(held.dataset.control), false);
    held = null;
  }
  field.onpointercancel = release;
  const arrows = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowDown: [0, -1], ArrowUp: [0, 1] };
  field.onkeydown = (event) => {
    if (!(event.key in arrows)) return;
    // The site turns the page on an arrow key, and JupyterLab changes cell.
    event.preventDefault();
    event.stopPropagation();
    const i = event.target.dataset.control;
    const step = controls[i].limits.map(([low, high]) => (high - low) / (event.shiftKey ? 10 : 100));
    put(event.target, current(i).map((v, k) => v + arrows[event.key][k] * step[k]));
  };
}

function addFullScreen(figure) {
  const button = figure.querySelector(".fn-enlarge");
  button.hidden = !document.fullscreenEnabled;
  const enlarged = () => document.fullscreenElement === figure;
  button.onclick = () => (enlarged() ? document.exitFullscreen() : figure.requestFullscreen());
  figure.onfullscreenchange = () => {
    button.textContent = enlarged() ? "Leave full screen" : "Full screen";
  };
}

// Links hold values rather than positions, so they outlive a change to a slider's stops.
async function share(figure, { name, controls }, positions) {
  const link = new URL(location.href);
  controls.forEach(({ name: control, stops, texts }, i) =>
    link.searchParams.set(`${name}.${control}`, (stops ?? texts)?.[positions[i]] ?? positions[i]),
  );
  link.hash = name;
  history.replaceState(null, "", link);
  const status = figure.querySelector(".fn-status");
  try {
    await navigator.clipboard.writeText(link.href);
    status.textContent = "Link copied";
  } catch {
    status.textContent = "The link is in the address bar";
  }
  setTimeout(() => (status.textContent = ""), 4000);
}

function positionsInLink({ name, controls }) {
  const query = new URLSearchParams(location.search);
  return controls.map((control) => {
    const text = query.get(`${name}.${control.name}`);
    if (!text) return control.start;
    const numbers = text.split(",").map(Number);
    const sound = numbers.every(Number.isFinite) && numbers.length === (control.limits ? 2 : 1);
    if (control.limits) return sound ? keepInside(control, numbers) : control.start;
    const gaps = control.stops?.map((stop) => Math.abs(stop - numbers[0]));
    const index = gaps ? gaps.indexOf(Math.min(...gaps)) : control.texts.indexOf(text);
    return index < 0 ? control.start : index;
  });
}

function mountAll() {
  if (document.readyState === "loading") return addEventListener("DOMContentLoaded", mountAll);
  for (const figure of document.querySelectorAll(".fn-figure:not(.fn-live)")) mount(figure);
}
