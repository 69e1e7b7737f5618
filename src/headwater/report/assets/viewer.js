// Pan and zoom for the SVG in `frame`, by mouse, touch and keys.
function viewer(frame) {
  const picture = frame.querySelector("svg");
  const { x, y, width, height } = picture.viewBox.baseVal;
  const whole = { x, y, width, height };
  let view = whole;

  function show(box) {
    view = box;
    picture.setAttribute("viewBox", `${box.x} ${box.y} ${box.width} ${box.height}`);
  }
  const pixelsPerUnit = () => Math.min(frame.clientWidth / view.width, frame.clientHeight / view.height);
  const atPixel = (left, top) => new DOMPoint(left, top).matrixTransform(picture.getScreenCTM().inverse());

  function scale(factor, about = { x: view.x + view.width / 2, y: view.y + view.height / 2 }) {
    show({
      x: about.x + (view.x - about.x) / factor,
      y: about.y + (view.y - about.y) / factor,
      width: view.width / factor,
      height: view.height / factor,
    });
  }
  function zoom(factor, about) {
    const least = Math.min(1, view.width / whole.width / 2);
    scale(Math.min(Math.max(factor, least), 6 / pixelsPerUnit()), about);
  }
  function pan(right, down) {
    show({ ...view, x: view.x + right / pixelsPerUnit(), y: view.y + down / pixelsPerUnit() });
  }
  // Fill the frame with these elements, or with everything, but never blow a few boxes up.
  function fit(elements = []) {
    const boxes = elements.map((element) => element.getBoundingClientRect());
    const edge = (side, pick) => pick(...boxes.map((box) => box[side]));
    if (boxes.length) {
      const from = atPixel(edge("left", Math.min), edge("top", Math.min));
      const to = atPixel(edge("right", Math.max), edge("bottom", Math.max));
      show({ x: from.x - 30, y: from.y - 30, width: to.x - from.x + 60, height: to.y - from.y + 60 });
    } else {
      show(whole);
    }
    scale(Math.min(1, 1.3 / pixelsPerUnit()));
  }

  const pointers = new Map();
  let travelled = 0;
  frame.addEventListener("pointerdown", (event) => {
    if (event.button === 0) pointers.set(event.pointerId, event);
    travelled = 0;
  });
  for (const type of ["pointerup", "pointercancel"]) {
    addEventListener(type, (event) => pointers.delete(event.pointerId));
  }
  addEventListener("pointermove", (event) => {
    const before = pointers.get(event.pointerId);
    if (!before) return;
    const other = [...pointers.values()].find((pointer) => pointer !== before);
    const distance = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);
    if (other) zoom(distance(event, other) / distance(before, other) || 1, atPixel(other.clientX, other.clientY));
    else pan(before.clientX - event.clientX, before.clientY - event.clientY);
    travelled += distance(event, before);
    pointers.set(event.pointerId, event);
  });
  // The end of a drag is not a click.
  frame.addEventListener("click", (event) => travelled > 5 && event.stopImmediatePropagation(), true);
  frame.addEventListener("wheel", (event) => {
    // Until the graph is clicked, the wheel scrolls the page.
    if (!event.ctrlKey && document.activeElement !== frame) return;
    event.preventDefault();
    zoom(Math.exp(-event.deltaY * (event.deltaMode ? 0.05 : 0.002)), atPixel(event.clientX, event.clientY));
  }, { passive: false });

  const keys = {
    ArrowLeft: () => pan(-60, 0),
    ArrowRight: () => pan(60, 0),
    ArrowUp: () => pan(0, -60),
    ArrowDown: () => pan(0, 60),
    "+": () => zoom(1.4),
    "=": () => zoom(1.4),
    "-": () => zoom(1 / 1.4),
    0: () => fit(),
  };
  frame.addEventListener("keydown", (event) => {
    if (!keys[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    keys[event.key]();
  });
  byId("zoom-in").addEventListener("click", keys["+"]);
  byId("zoom-out").addEventListener("click", keys["-"]);
  byId("zoom-fit").addEventListener("click", keys[0]);
  fit();
  // Whether the labels are hard to read when the whole graph is in view.
  const isSmallPrint = () => Math.min(frame.clientWidth / width, frame.clientHeight / height) < 0.6;
  return { fit, isSmallPrint };
}
