// The right-hand side of the report: a photo or the video, with its words outlined.
// A viewer has `words`, each with `text`, `score`, `crop` and `where`, and can `show` one of them.
"use strict";

const byId = (id) => document.getElementById(id);
const elements = (kind) => [...document.querySelectorAll(`script.${kind}`)];
const records = (kind) => elements(kind).map((element) => JSON.parse(element.textContent));
const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
const baseName = (path) => path.split(/[\\/]/).filter(Boolean).pop() ?? "";

// What the search has found, and the word that was clicked.
const state = { found: new Set(), chosen: null };

function svg(tag, attributes) {
  const element = document.createElementNS(byId("outlines").namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

// A polygon a little outside a word's own, so that a line along it hides no letter.
function around(flat) {
  const points = flat.flatMap((x, index) => (index % 2 ? [] : [[x, flat[index + 1]]]));
  const half = points.length / 2;
  const inward = { 0: 1, [half - 1]: half - 2, [half]: half + 1, [2 * half - 1]: 2 * half - 2 };
  return points.flatMap(([x, y], index) => {
    const [facingX, facingY] = points.at(-1 - index);
    const [innerX, innerY] = points[inward[index] ?? index];
    const along = Math.hypot(x - facingX, y - facingY) / (Math.hypot(x - innerX, y - innerY) || 1);
    return [x + (x - facingX + (x - innerX) * along) / 4, y + (y - facingY + (y - innerY) * along) / 4];
  });
}

// `inView` is pairs of a word and its polygon. All but the chosen word is dimmed if `shaded`.
function drawOutlines([width, height], inView, shaded) {
  byId("picture").hidden = false;
  byId("picture").style.setProperty("--shape", width / height);
  const shapes = document.createDocumentFragment();
  for (const [word, polygon] of inView) {
    const points = word === state.chosen ? around(polygon) : polygon;
    const kind = word === state.chosen ? "chosen" : state.found.has(word) ? "found" : "";
    const outline = svg("polygon", { points: points.join(" "), class: kind });
    outline.appendChild(svg("title", {})).textContent = word.text;
    outline.onclick = () => choose(word);
    shapes.append(outline);
    if (shaded && word === state.chosen) {
      shapes.prepend(svg("path", { d: `M0 0H${width}V${height}H0Z M${points}Z`, class: "shade" }));
    }
  }
  byId("outlines").setAttribute("viewBox", `0 0 ${width} ${height}`);
  byId("outlines").replaceChildren(shapes);
}

function photoViewer() {
  const sources = elements("photo");
  const photos = records("photo");
  const folders = new Set(photos.map(({ file }) => file.replace(/[^\\/]*$/, "")));
  const words = photos.flatMap((photo, index) => {
    photo.source = sources[index];
    const where = folders.size === 1 ? baseName(photo.file) : photo.file;
    return photo.words.map((word) => Object.assign(word, { photo, where }));
  });
  const empty = photos.filter((photo) => !photo.words.length).length;

  function redraw() {
    const photo = state.chosen?.photo;
    if (photo) drawOutlines(photo.size, photo.words.map((word) => [word, word.polygon]), true);
  }

  function show({ photo }) {
    byId("photo").src = photo.source.dataset.picture;
    byId("photo").hidden = byId("transcript").hidden = false;
    byId("place").textContent = photo.file;
    byId("original").hidden = !photo.link;
    byId("original").href = photo.link;
    byId("transcript").textContent = photo.words
      .map((word, index) => word.text + (photo.words[index + 1]?.line === word.line ? " " : "\n"))
      .join("");
    redraw();
  }

  const name = photos.length === 1 ? photos[0].file : folders.size === 1 ? [...folders][0] : "";
  return {
    title: baseName(name).replace(/^\.+$/, "") || "Photos",
    summary:
      `${counted(words.length, "word")} in ${counted(photos.length, "photo")}` +
      (empty ? `, ${empty.toLocaleString("en")} of them with no text` : ""),
    words,
    neighbours: (word) => word.photo.words,
    show,
    redraw,
  };
}

function videoViewer(video) {
  const player = byId("video");
  const tracks = records("track");
  const timeOf = new Map(video.times);
  const [first, last] = [video.times[0]?.[1] ?? 0, video.times.at(-1)?.[1] ?? 0];
  const crops = new Map(records("crop").map((crop) => [crop.id, crop]));
  const inFrame = new Map(video.times.map(([frame]) => [frame, []]));

  function clock(time) {
    const text = new Date(Math.max(0, time - video.clockStart) * 1000 + 50).toISOString();
    return text.slice(11, 21).replace(/^00:0?|^0/, "");
  }

  for (const track of tracks) {
    Object.assign(track, crops.get(track.id));
    track.where = `${clock(track.start)} – ${clock(track.end)}`;
    for (const [frame, points] of Object.entries(track.boxes)) {
      inFrame.get(Number(frame))?.push([track, points]);
    }
  }

  function drawFrame() {
    const now = player.currentTime + first;
    const [frame] = video.times.findLast(([, time]) => time <= now) ?? video.times[0] ?? [];
    drawOutlines([video.width, video.height], inFrame.get(frame) ?? [], player.paused);
    byId("position").value = player.currentTime;
    byId("place").textContent = `${clock(now)} of ${clock(last)}`;
    byId("play").textContent = player.paused ? "Play" : "Pause";
  }

  function drawTimeline() {
    const canvas = byId("marks");
    const pen = canvas.getContext("2d");
    const scale = canvas.width / (last - first || 1);
    pen.clearRect(0, 0, canvas.width, 1);
    pen.fillStyle = state.found.size ? "#ffc933" : "#8892a41f";
    for (const { start, end } of state.found.size ? state.found : tracks) {
      pen.fillRect((start - first) * scale - 2, 0, (end - start) * scale + 4, 1);
    }
  }

  function show(track) {
    player.pause();
    // Just past the frame's start, or rounding could land on the frame before.
    player.currentTime = (timeOf.get(track.frame) ?? track.start) - first + 0.001;
    drawFrame();
  }

  const pieces = elements("piece").map((piece) => {
    const text = atob(piece.dataset.bytes);
    piece.remove();
    return new Uint8Array(text.length).map((_, index) => text.charCodeAt(index));
  });
  if (pieces.length) player.src = URL.createObjectURL(new Blob(pieces, { type: "video/mp4" }));
  player.hidden = byId("player").hidden = !pieces.length;
  player.onerror = () => (byId("unplayable").hidden = false);
  player.onseeked = player.onpause = drawFrame;
  player.onplay = function follow() {
    drawFrame();
    if (!player.paused) requestAnimationFrame(follow);
  };
  byId("play").onclick = () => (player.paused ? player.play() : player.pause());
  byId("position").max = last - first + 0.001;
  byId("position").oninput = (event) => (player.currentTime = event.target.value);
  byId("fault").textContent = video.fault ?? "";
  byId("fault").hidden = !video.fault;

  return {
    title: baseName(video.file),
    summary: `${counted(tracks.length, "word")} in ${clock(last)} of video`,
    words: tracks,
    neighbours: (track) => (inFrame.get(track.frame) ?? []).map(([other]) => other).concat(track),
    show,
    redraw() {
      drawTimeline();
      drawFrame();
    },
  };
}
