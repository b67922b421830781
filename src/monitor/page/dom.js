// Building and updating elements. A string only ever becomes a text node.

const SVG = 'http://www.w3.org/2000/svg';

// Each tone has a shape too, for those who cannot tell the colours apart.
const SHAPES = {
  good: 'M4.8 8.3l2.2 2.2 4.2-4.7',
  bad: 'M5.5 5.5l5 5m0-5l-5 5',
  warn: 'M8 4.5v4m0 3v.01',
  busy: 'M8 4.5V8l2.3 1.5',
  held: 'M6.2 5.3v5.4m3.6-5.4v5.4',
  idle: 'M5.2 8h5.6',
};

// The Content-Security-Policy refuses a style attribute, but allows the property.
function setAttribute(element, name, value) {
  if (name === 'style') element.style.cssText = value;
  else element.setAttribute(name, value);
}

const isShown = (value) => value != null && value !== false && value !== '';

function fill(element, content) {
  for (const item of content.flat(Infinity).filter(isShown)) {
    if (item instanceof Node || typeof item !== 'object') element.append(item);
    else for (const [name, value] of Object.entries(item)) {
      if (isShown(value)) setAttribute(element, name, value);
    }
  }
  return element;
}

// el('p.note', {title: 'more'}, 'text', child). Arrays are flattened; null and false are left out.
export function el(selector, ...content) {
  const [tag, ...classes] = selector.split('.');
  return fill(document.createElement(tag), [{class: classes.join(' ')}, content]);
}

export function icon(tone) {
  const svg = (tag, ...content) => fill(document.createElementNS(SVG, tag), content);
  return svg('svg', {class: `icon ${tone}`, viewBox: '0 0 16 16', 'aria-hidden': 'true'},
    svg('circle', {cx: 8, cy: 8, r: 8}), svg('path', {d: SHAPES[tone]}));
}

export const badge = ({tone, label}) => el(`span.badge.${tone}`, icon(tone), label);

export function note(tone, title, ...content) {
  return el(`div.note.${tone}`, el('p.note-title', title), content);
}

export function section(id, title, aside, ...content) {
  return el('section', {id}, el('header', el('h2', title), el('p', aside)), content);
}

export const columns = (...names) =>
  el('div.row.columns', {'aria-hidden': 'true'}, names.map((name) => el('span', name)));

function patchNode(old, wanted) {
  if (old.nodeName !== wanted.nodeName) {
    old.replaceWith(wanted);
  } else if (old.nodeType === Node.TEXT_NODE) {
    if (old.data !== wanted.data) old.data = wanted.data;
  } else {
    for (const name of old.getAttributeNames()) {
      if (!wanted.hasAttribute(name)) old.removeAttribute(name);
    }
    for (const {name, value} of wanted.attributes) {
      if (old.getAttribute(name) !== value) setAttribute(old, name, value);
    }
    patchChildren(old, wanted);
  }
}

function patchChildren(old, wanted) {
  const before = [...old.childNodes], after = [...wanted.childNodes];
  after.forEach((node, i) => (i < before.length ? patchNode(before[i], node) : old.append(node)));
  before.slice(after.length).forEach((node) => node.remove());
}

// Changes only what differs, so that the reader keeps the focus and a selection.
export function show(id, ...content) {
  patchChildren(document.getElementById(id), el('div', content));
}
