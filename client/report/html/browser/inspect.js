// Describes the page as it is rendered. This is the body of a function.

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const box = (element) => element.getBoundingClientRect();

function center(element) {
  const {left, right, top, bottom} = box(element);
  return {x: (left + right) / 2, y: (top + bottom) / 2};
}

// The decimal logarithm that a label shows; null for 0 and infinity.
function decade(label) {
  const [base, exponent] = [...label.childNodes].map((node) => node.textContent);
  const value = exponent === undefined
      ? Math.log10(Number(base))
      : Math.log10(base === '10' ? 1 : parseFloat(base)) +
          Number(exponent.replace('−', '-'));
  return Number.isFinite(value) ? value : null;
}

// The number that a label of a linear axis shows.
const plain = (label) => Number(label.textContent.replace('−', '-'));

// Reads a pixel as a person would: by the labels of the nearest grid lines.
function scale(labels, lines, direction, read = decade) {
  const pixels = lines.map((line) => center(line)[direction]);
  const ticks = labels.map((label) => {
    const distance = (pixel) => Math.abs(pixel - center(label)[direction]);
    const pixel = pixels.reduce((a, b) => (distance(a) < distance(b) ? a : b));
    return {pixel, value: read(label), text: label.textContent};
  });
  const finite = ticks.filter((tick) => tick.value !== null);
  const [first, last] = [finite[0], finite.at(-1)];
  return (element) => {
    const pixel = center(element)[direction];
    const lane = ticks.find((t) => t.value === null && Math.abs(t.pixel - pixel) < 1);
    if (lane) return lane.text;
    const share = (pixel - first.pixel) / (last.pixel - first.pixel);
    return first.value + share * (last.value - first.value);
  };
}

function marks(svg, read) {
  return Object.fromEntries(all('g', svg).map((group) => [group.classList[0], {
    dots: all('.dot', group).map(read),
    bars: all('.bar', group).map(read),
    arrows: all('.arrow', group).length,
  }]));
}

function readCurves(figure) {
  const svg = figure.querySelector(':scope > svg');
  const lines = all('.grid', svg);
  const upright = (line) => box(line).height > box(line).width;
  const read = figure.matches('.linear') ? plain : decade;
  const x = scale(all('.tick.x', svg), lines.filter(upright), 'x', read);
  const y = scale(all('.tick.y', svg), lines.filter((line) => !upright(line)), 'y', read);
  return [figure.querySelector('h2').textContent, marks(svg, (mark) => [x(mark), y(mark)])];
}

function readFinding(row) {
  const scales = all('.findings thead svg');
  const strips = all('svg', row).map((svg, column) =>
    marks(svg, scale(all('.tick', scales[column]), all('.grid', svg), 'x')));
  return {name: row.cells[0].textContent, ...Object.assign(...strips)};
}

// The top of each curve and of the band, and the middle of the shaded region.
function readOverlay(figure) {
  const svg = figure.querySelector(':scope > svg');
  const lines = all('.grid', svg);
  const upright = (line) => box(line).height > box(line).width;
  const x = scale(all('.tick.x', svg), lines.filter(upright), 'x', plain);
  const y = scale(all('.tick.y', svg), lines.filter((line) => !upright(line)), 'y');
  const top = (role) => {
    const {left, right, top} = box(svg.querySelector(`.${role} polyline`));
    return y({getBoundingClientRect: () => ({left, right, top, bottom: top})});
  };
  return {
    title: figure.querySelector('h2').textContent,
    target: top('target'),
    approximation: top('approximation'),
    allowed: top('allowed'),
    region: x(svg.querySelector('.region polyline')),
  };
}

function readIntervals(figure) {
  const rows = all('dd svg', figure).map((svg) => [
    svg.parentElement.previousElementSibling.textContent,
    marks(svg, scale(all('.tick', svg), all('.grid', svg), 'x', plain)),
  ]);
  return [figure.querySelector('h2').textContent, Object.fromEntries(rows)];
}

function isClipped(element) {
  const [inner, outer] = [box(element), box(element.ownerSVGElement)];
  return inner.left < outer.left - 1 || inner.right > outer.right + 1 ||
      inner.top < outer.top - 1 || inner.bottom > outer.bottom + 1;
}

function touchesAnother(label) {
  const a = box(label);
  return all('text', label.ownerSVGElement).some((other) => {
    const b = box(other);
    return other !== label && a.left < b.right && b.left < a.right &&
        a.top < b.bottom && b.top < a.bottom;
  });
}

// As the Web Content Accessibility Guidelines define it.
function contrast(element) {
  const luminance = (color) => {
    const [r, g, b] = color.match(/[\d.]+/g).map((byte) => byte / 255).map(
        (c) => (c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4));
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  let ground = element;
  while (getComputedStyle(ground).backgroundColor === 'rgba(0, 0, 0, 0)') {
    ground = ground.parentElement;
  }
  const style = getComputedStyle(element);
  const ratio = luminance(element.matches('text, tspan') ? style.fill : style.color) /
      luminance(getComputedStyle(ground).backgroundColor);
  return Math.max(ratio, 1 / ratio);
}

const source = (element) => element.outerHTML;
return {
  text: document.body.innerText,
  curves: Object.fromEntries(all('figure.curves').map(readCurves)),
  findings: all('.findings tbody tr').map(readFinding),
  overlays: all('figure.overlay').map(readOverlay),
  points: all('figure.pair .point').length,
  intervals: Object.fromEntries(all('figure.intervals').map(readIntervals)),
  active: all('script, link, img, iframe, object, [src], [href]').map(source),
  loaded: performance.getEntriesByType('resource').map((entry) => entry.name),
  clipped: all('svg :is(text, polyline, circle)').filter(isClipped).map(source),
  touching: all('text').filter(touchesAnother).map(source),
  unnamed: all('svg:not([aria-label], [aria-hidden]), th:not([scope])').map(source),
  contrast: Math.min(...all('main *').map(contrast)),
  width: document.documentElement.scrollWidth,
};
