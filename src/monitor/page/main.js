// Asks for the status again and again, and draws the last that was good.

import {el, note, show} from './dom.js';
import {nodes} from './nodes.js';
import {overview, ownerOf, syncNotes, verdictOf} from './overview.js';
import {schedules} from './schedules.js';
import {stacks} from './stacks.js';
import {duration} from './words.js';

const INTERVAL = 2000;
const TIMEOUT = 10000;
const STALE_AFTER = 15000;

let last = null; // {status, readAt, serverTime}
let failure = null; // {title, message, syncs}, while the last try has failed

async function load() {
  try {
    const response = await fetch('status.json', {signal: AbortSignal.timeout(TIMEOUT)});
    const status = await response.json().catch(() => ({}));
    if (status.error) {
      return {title: 'berth cannot read the swarm', message: status.error, syncs: status.syncs};
    }
    if (!status.stacks) {
      return {title: 'berth does not answer', message: `HTTP ${response.status}, and no status`};
    }
    last = {
      status,
      readAt: Date.now() - 1000 * Number(response.headers.get('Age')),
      serverTime: Date.parse(response.headers.get('Date')) || Date.now(),
    };
    return null;
  } catch {
    return {title: 'berth does not answer'};
  }
}

const ageOfLast = () => Date.now() - last.readAt;
const isStale = () => Boolean(failure) || (Boolean(last) && ageOfLast() > STALE_AFTER);

function drawFreshness() {
  const stale = isStale();
  const {title, message} = failure ?? {title: 'No new status has come'};
  const age = last && `Stale for ${duration(ageOfLast() / 1000)}`;
  document.body.classList.toggle('stale', stale);
  document.title = `${stale ? 'Stale' : last ? verdictOf(last.status).label : 'Loading'} · berth`;
  show('freshness', el(stale ? 'span.pulse.warn' : last ? 'span.pulse.good' : 'span.pulse.idle',
    stale ? age ?? 'No status' : last ? 'Live' : 'Loading'));
  // It has no age in it, since a screen reader reads out each change.
  show('alert', stale && [
    note('warn', title, message && el('p.message', message),
      el('p.detail', last && 'What you see below is out of date. ', 'This page keeps trying.')),
    syncNotes(failure?.syncs)]);
}

function draw() {
  drawFreshness();
  if (!last) return;
  const {status, serverTime: now} = last;
  const opened = new Set([...document.querySelectorAll('details[open]')].map((d) => d.dataset.key));
  show('owner', status.syncs?.map(ownerOf).join(', '));
  show('status', overview(status, isStale()), stacks(status, {now, opened}),
    schedules(status, {now}), nodes(status));
}

// A tab that nobody looks at costs the engine nothing.
async function refresh() {
  if (document.hidden) {
    document.addEventListener('visibilitychange', refresh, {once: true});
    return;
  }
  failure = await load();
  setTimeout(refresh, INTERVAL);
  draw();
}

setInterval(drawFreshness, 1000);
refresh();
