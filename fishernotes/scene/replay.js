// Replays the operations that formula.py recorded. The value of each is a run of one number or more
// in `memory`, which is laid out once and then overwritten.

// A switch, commonest first, is several times quicker than calling a function for each number.
function run(steps, memory) {
  for (let k = 0; k < steps.length; k++) {
    const { name, at, size, first, firstStride, second, secondStride, third, thirdStride, fill } = steps[k];
    if (fill) fill();
    else for (let i = 0; i < size; i++) {
      const a = memory[first + i * firstStride];
      const b = memory[second + i * secondStride];
      let y = NaN;
      switch (name) {
        case "multiply": y = a * b; break;
        case "subtract": y = a - b; break;
        case "divide": y = a / b; break;
        case "add": y = a + b; break;
        case "where": y = a !== 0 ? b : memory[third + i * thirdStride]; break;
        case "maximum": y = Math.max(a, b); break;
        case "minimum": y = Math.min(a, b); break;
        case "bitwise_and": y = a & b; break;
        case "greater": y = +(a > b); break;
        case "less": y = +(a < b); break;
        case "floor": y = Math.floor(a); break;
        case "absolute": y = Math.abs(a); break;
        case "exp": y = Math.exp(a); break;
        case "log": y = Math.log(a); break;
        case "sqrt": y = Math.sqrt(a); break;
        case "negative": y = -a; break;
        case "square": y = a * a; break;
        case "power": y = a === 1 || (a === -1 && Math.abs(b) === Infinity) ? 1 : a ** b; break;
        case "arccos": y = Math.acos(a); break;
        case "arccosh": y = Math.acosh(a); break;
        case "arcsin": y = Math.asin(a); break;
        case "arcsinh": y = Math.asinh(a); break;
        case "arctan": y = Math.atan(a); break;
        case "arctan2": y = Math.atan2(a, b); break;
        case "arctanh": y = Math.atanh(a); break;
        case "bitwise_or": y = a | b; break;
        case "ceil": y = Math.ceil(a); break;
        case "cos": y = Math.cos(a); break;
        case "cosh": y = Math.cosh(a); break;
        case "equal": y = +(a === b); break;
        case "expm1": y = Math.expm1(a); break;
        case "greater_equal": y = +(a >= b); break;
        case "hypot": y = Math.hypot(a, b); break;
        case "invert": case "logical_not": y = +(a === 0); break;
        case "isfinite": y = +Number.isFinite(a); break;
        case "isnan": y = +Number.isNaN(a); break;
        case "less_equal": y = +(a <= b); break;
        case "log10": y = Math.log10(a); break;
        case "log1p": y = Math.log1p(a); break;
        case "logical_and": y = +(a !== 0 && b !== 0); break;
        case "logical_or": y = +(a !== 0 || b !== 0); break;
        case "not_equal": y = +(a !== b); break;
        case "sign": y = Math.sign(a); break;
        case "sin": y = Math.sin(a); break;
        case "sinh": y = Math.sinh(a); break;
        case "tan": y = Math.tan(a); break;
        case "tanh": y = Math.tanh(a); break;
      }
      memory[at + i] = y;
    }
  }
}

const numbersIn = (text) => (text.match(/\S+/g) ?? []).map(Number);

// Where each operation's value begins, and how many numbers it holds.
function layOut(tape, start) {
  const places = [];
  const sizeOf = (name, args) => {
    const sizes = () => args.map((i) => places[i].size);
    switch (name) {
      case "control": return start[args[0]].length ?? 1;
      case "number": case "array": return numbersIn(args[0]).length;
      case "state": return 1;
      case "item": return tape[args[0]][0] === "loop" ? tape[args[0]][1] + 1 : 1;
      case "hstack": return sizes().reduce((a, b) => a + b);
      case "loop": return (args[0] + 1) * args[1].length;
      default: return sizes().includes(0) ? 0 : Math.max(...sizes());
    }
  };
  let end = 0;
  for (const [name, ...args] of tape) {
    places.push({ at: end, size: sizeOf(name, args) });
    end += places.at(-1).size;
  }
  return [places, new Float64Array(end)];
}

// Returns a function from the controls' positions, shaped like `start`, to every operation's value.
function compile(tape, start) {
  const [places, memory] = layOut(tape, start);
  const values = places.map(({ at, size }) => memory.subarray(at, at + size));
  let positions;

  // The function that writes an operation's value, unless `run` works it out number by number.
  function filler(name, args, out) {
    const [a, b] = args;
    switch (name) {
      case "control":
        return () => out.set([positions[a]].flat());
      case "number":
      case "array":
        out.set(numbersIn(a));
        return () => {};
      case "state":
        return () => {};
      case "item":
        if (tape[a][0] !== "loop") return () => (out[0] = values[a].at(values[b][0]) ?? NaN);
        return () => out.set(values[a].subarray(values[b][0] * out.length).subarray(0, out.length));
      case "flip":
        return () => {
          out.set(values[a]);
          out.reverse();
        };
      case "hstack":
        return () => {
          let end = 0;
          for (const i of args) {
            out.set(values[i], end);
            end += values[i].length;
          }
        };
      case "loop":
        return () => loop(out, ...args);
    }
  }

  // Writes the path of each part of the state in turn.
  function loop(out, count, slots, first, following, body) {
    const [state, initial, next] = [slots, first, following].map((is) => is.map((i) => places[i].at));
    const repeated = body.map((i) => steps[i]);
    const length = count + 1;
    initial.forEach((at, part) => (out[part * length] = memory[at]));
    for (let step = 1; step < length; step++) {
      for (let part = 0; part < state.length; part++) memory[state[part]] = out[part * length + step - 1];
      run(repeated, memory);
      for (let part = 0; part < state.length; part++) out[part * length + step] = memory[next[part]];
    }
  }

  const steps = tape.map(([name, ...args], i) => {
    const fill = filler(name, args, values[i]);
    const [a, b = a, c = a] = (fill ? [i] : args).map((k) => places[k]);
    return {
      // Once a name has been a property's key, the switch can compare it by its address.
      name: Object.keys({ [name]: true })[0],
      at: places[i].at,
      size: places[i].size,
      first: a.at,
      firstStride: +(a.size > 1),
      second: b.at,
      secondStride: +(b.size > 1),
      third: c.at,
      thirdStride: +(c.size > 1),
      fill,
    };
  });
  return (given) => {
    positions = given;
    run(steps, memory);
    return values;
  };
}
