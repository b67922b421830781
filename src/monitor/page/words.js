// How states, times and amounts are worded.

import {el} from './dom.js';

// What most needs a look comes first.
const RANKS = {bad: 0, warn: 1, busy: 2, held: 3, good: 4, idle: 5};

const HEALTH = {
  ready: ['good', 'Healthy'],
  waiting: ['busy', 'Waiting'],
  failed: ['bad', 'Failing'],
  missing: ['warn', 'Missing'],
  empty: ['idle', 'Empty'],
};

const MATCH = {
  synced: ['good', 'In sync'],
  differs: ['warn', 'Differs'],
  applying: ['busy', 'Applying'],
  held: ['held', 'Held'],
  failed: ['bad', 'Release failed'],
  refused: ['bad', 'Refused'],
  blocked: ['warn', 'Blocked'],
  invalid: ['bad', 'Invalid files'],
};

const RUN = {
  running: ['busy', 'Running'],
  succeeded: ['good', 'Succeeded'],
  failed: ['bad', 'Failed'],
  'timed-out': ['bad', 'Timed out'],
};

function verdict(table, state) {
  const [tone, label] = Object.hasOwn(table, state) ? table[state] : ['idle', state];
  return {tone, label, rank: RANKS[tone]};
}

export const healthOf = (subject) => verdict(HEALTH, subject.state);
export const matchOf = (stack) => (stack.sync ? verdict(MATCH, stack.sync.state) : null);
export const outcomeOf = (run) => verdict(RUN, run.state);
export const worst = (verdicts) => verdicts.filter(Boolean).sort((a, b) => a.rank - b.rank)[0];
export const isTrouble = ({tone}) => tone === 'bad' || tone === 'warn';

export const count = (number, noun) => `${number} ${noun}${number === 1 ? '' : 's'}`;
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const rounded = (number) => String(Number(number.toFixed(2)));

// "a, b, c and 4 more"
export function listed(names, limit = 3) {
  const rest = names.length - limit;
  return names.slice(0, limit).join(', ') + (rest > 0 ? ` and ${rest} more` : '');
}

export function duration(seconds) {
  const [size, unit] = seconds < 60 ? [1, 's'] : seconds < 3600 ? [60, 'min']
    : seconds < 2 * 86400 ? [3600, 'h'] : [86400, 'days'];
  return `${Math.floor(Math.max(seconds, 0) / size)}\u00a0${unit}`;
}

const time = (when, text) => el('time', {datetime: when, title: new Date(when).toString()}, text);

// Ages are those of the status, so a wrong clock in the browser does not matter.
export function ago(holder, key) {
  const seconds = holder[`${key}_seconds_ago`];
  return seconds == null ? null : time(holder[key], `${duration(seconds)} ago`);
}

// `now` is the server's time, in milliseconds.
export function ahead(when, now) {
  const seconds = (Date.parse(when) - now) / 1000;
  return time(when, seconds < 1 ? 'now' : `in ${duration(seconds)}`);
}

export const commit = (hash) => hash && el('code', {title: hash}, hash.slice(0, 7));

// "web" for "shop_web".
export function shortName(name, stack) {
  return stack && name.startsWith(`${stack}_`) ? name.slice(stack.length + 1) : name;
}

// Those of no stack too. Each has the name of its stack, or null.
export function allServices(status) {
  return [...status.stacks, {stack: null, services: status.services}].flatMap(
    ({stack, services}) => (services ?? []).map((service) => ({...service, stack})));
}

export const isUnplaced = (task) => task.state === 'pending' && Boolean(task.error);

// Neighbours differ most, and none is the red or the green of a state.
const HUES = [245, 65, 190, 345, 290, 115, 218, 318];

// The attributes that give an element the colour of a stack.
export function colourOf(stack, status) {
  const index = status.stacks.findIndex((each) => each.stack === stack);
  return {style: index < 0 ? '--chroma: 0;' : `--hue: ${HUES[index % HUES.length]};`};
}
