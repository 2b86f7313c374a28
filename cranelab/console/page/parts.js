// What the page's parts share.

export const STALE_S = 0.5;
export const COLOURS = {
  x: "#56b4e9", y: "#f0923c", skew: "#c58be0", hoist: "#3fc380",
  danger: "#f4574d", warning: "#f0b03c", draft: "#ffffff", route: "#ff9ad5",
  target: "#3cff6e", hole: "#ffc828", quiet: "#8b9aa9", rule: "#27323d",
};

export const clock = () => performance.now() / 1000;
export const find = (selector) => document.querySelector(selector);

// Text is only ever appended as text, so a user's names cannot become markup.
export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

// A context that draws in CSS pixels, on a canvas that is as large as it is shown.
export function cleared(canvas) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  const [wide, high] = [width, height].map((size) => Math.round(size * devicePixelRatio));
  if (canvas.width !== wide || canvas.height !== high) Object.assign(canvas, { width: wide, height: high });
  const pen = canvas.getContext("2d", { alpha: false });
  pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  pen.fillStyle = "#161d25";
  pen.fillRect(0, 0, width, height);
  return [pen, width, height];
}

// A point without a value breaks the line.
export function trace(pen, points) {
  let down = false;
  pen.beginPath();
  for (const point of points) {
    const known = point && point[0] !== null && point[1] !== null;
    if (known) pen[down ? "lineTo" : "moveTo"](point[0], point[1]);
    down = known;
  }
}

let hiding;

export function say(text, isError = false) {
  Object.assign(find("#said"), { textContent: text, hidden: false, className: isError ? "error" : "" });
  clearTimeout(hiding);
  hiding = setTimeout(hush, 4000 + 40 * text.length);
}

export function hush() {
  find("#said").hidden = true;
}

// Whether it was done.
export async function act(request) {
  try {
    const response = await fetch("act", { method: "POST", body: JSON.stringify(request) });
    const { said, error } = await response.json();
    if (said || error) say(said || error, Boolean(error));
    else if (find("#said").className === "error") hush();
    return response.ok;
  } catch {
    say("That did not reach cranelab.", true);
    return false;
  }
}
