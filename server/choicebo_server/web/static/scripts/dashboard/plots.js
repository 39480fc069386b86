// Draws every element that carries a figure, now and whenever a view brings new ones.
// It imports nothing, because the HTML page holds it inline.

const AXIS = {
  automargin: true,
  fixedrange: true,
  gridcolor: "#eef0f0",
  linecolor: "#d3d9db",
  ticklabeloverflow: "allow",
  ticklabelstandoff: 4,
  zeroline: false,
  zerolinecolor: "#b7c0c5",
  title: { standoff: 10 },
};
const LOOKS = {
  font: { family: getComputedStyle(document.body).fontFamily, size: 12, color: "#59666e" },
  margin: { l: 36, r: 12, t: 16, b: 36 },
  showlegend: false,
  legend: { orientation: "h", y: 1.02, yanchor: "bottom" },
  paper_bgcolor: "rgba(0,0,0,0)",
  plot_bgcolor: "rgba(0,0,0,0)",
  dragmode: false,
  hoverlabel: { bgcolor: "#1b2429", bordercolor: "#1b2429", font: { color: "#fff" } },
  xaxis: { ...AXIS, showline: true },
  yaxis: AXIS,
};

const RETRY_MS = 3000;

/** @type {Promise<unknown> | undefined} */
let loading;

// Plotly is megabytes, so it is fetched only once there is something to plot.
function loadPlotly() {
  loading ??= new Promise(function fetchIt(loaded) {
    const script = Object.assign(document.createElement("script"), {
      src: "/static/plotly.min.js",
    });
    script.onload = loaded;
    script.onerror = () => {
      script.remove();
      setTimeout(fetchIt, RETRY_MS, loaded);
    };
    document.head.append(script);
  });
  return loading;
}

async function drawAll() {
  const next = () => document.querySelector("[data-figure]");
  if (next() && !window.Plotly) await loadPlotly();
  for (let plot = next(); plot; plot = next()) {
    const { data, layout } = JSON.parse(plot.getAttribute("data-figure") ?? "");
    plot.removeAttribute("data-figure");
    const config = { displayModeBar: false, responsive: true };
    await window.Plotly?.newPlot(plot, data, { ...layout, template: { layout: LOOKS } }, config);
    await new Promise((resolve) => setTimeout(resolve)); // lets taps through between plots
  }
}

// A page is laid out for paper with no time to draw its plots again, so they are scaled.
function makeScalable() {
  for (const svg of document.querySelectorAll(".plot .main-svg")) {
    svg.setAttribute("viewBox", `0 0 ${svg.getAttribute("width")} ${svg.getAttribute("height")}`);
  }
}

// Left in place, it would distort a plot that is drawn again at another size.
function unscale() {
  for (const svg of document.querySelectorAll(".plot .main-svg")) svg.removeAttribute("viewBox");
}

// Paper cannot be unfolded, and no style opens a <details> in Safari before 18.4.
function unfold() {
  for (const details of document.querySelectorAll("#best details:not([open])")) {
    details.toggleAttribute("open");
    window.addEventListener("afterprint", () => details.removeAttribute("open"), { once: true });
  }
}

window.addEventListener("beforeprint", unfold);
window.addEventListener("beforeprint", makeScalable);
window.addEventListener("afterprint", unscale);
document.addEventListener("viewshown", drawAll);
drawAll();
