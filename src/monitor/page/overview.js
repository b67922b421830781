// The verdict, and apart from each other: health, the match with git, the last pass, the nodes.

import {el, icon, note} from './dom.js';
import {stateOfNode} from './nodes.js';
import {toneOfStack} from './stacks.js';
import {
  ago, allServices, commit, count, duration, healthOf, isTrouble, listed, matchOf, outcomeOf,
} from './words.js';

// The cluster notes a success only this often.
const NOTED_EVERY = 15 * 60;

const isOverdue = (sync) => sync.last_success_seconds_ago >
  Math.max(3 * sync.interval_seconds, 60) + (sync.last_success_exact ? 0 : NOTED_EVERY);

function troubleOfSync(sync) {
  if (sync.problems?.length) return {tone: 'bad', label: 'Passes are failing'};
  if (!sync.running) return {tone: 'warn', label: 'Sync is not running'};
  return isOverdue(sync) ? {tone: 'warn', label: 'No pass has succeeded lately'} : null;
}

export const ownerOf = (sync) => [sync.project, sync.environment].filter(Boolean).join(' / ');

function lastRunFailed(service) {
  const run = service.schedule?.runs?.[0];
  return Boolean(run) && isTrouble(outcomeOf(run));
}

function findTroubles(status) {
  const syncs = status.syncs ?? [];
  const unwell = (service) => isTrouble(healthOf(service));
  return [
    ['sync', syncs.filter(troubleOfSync).map((sync) => `sync of ${ownerOf(sync) || 'git'}`)],
    ['stack', status.stacks.filter((stack) => isTrouble(toneOfStack(stack))).map((s) => s.stack)],
    ['service', (status.services ?? []).filter(unwell).map(({name}) => name)],
    ['job', allServices(status).filter(lastRunFailed).map(({name}) => name)],
    ['node', status.nodes.filter((node) => !node.healthy).map(({name}) => name)],
  ].filter(([, names]) => names.length);
}

export function verdictOf(status) {
  const troubles = findTroubles(status);
  const names = troubles.flatMap(([, each]) => each);
  if (names.length) {
    const kinds = troubles.map(([kind, each]) => count(each.length, kind));
    const subject = new Intl.ListFormat('en-GB').format(kinds);
    const label = `${subject} need${names.length === 1 ? 's' : ''} attention`;
    return {tone: 'bad', label, detail: listed(names, 6)};
  }
  const busy = status.stacks.filter((stack) => toneOfStack(stack).tone === 'busy');
  if (busy.length || !status.healthy) {
    return {tone: 'busy', label: 'Not yet settled', detail: listed(busy.map((s) => s.stack))};
  }
  const held = status.stacks.filter((stack) => stack.hold).map(({stack}) => stack);
  const size = `${count(status.stacks.length, 'stack')} on ${count(status.nodes.length, 'node')}`;
  return {tone: 'good', label: 'All is well',
    detail: held.length ? `${size}. On hold: ${listed(held)}` : size};
}

function figure(title, value, ...rest) {
  return el('div.figure', el('h2', title), el('p.value', value), rest);
}

// One segment for each of `verdicts`.
function tally(title, verdicts, noun) {
  const good = verdicts.filter(({tone}) => tone === 'good').length;
  return verdicts.length > 0 && figure(title, [good, el('span', ` of ${verdicts.length} ${noun}`)],
    el(verdicts.length > 24 ? 'div.segments.dense' : 'div.segments', {'aria-hidden': 'true'},
      verdicts.toSorted((a, b) => b.rank - a.rank).map(({tone}) => el(`i.${tone}`))));
}

function lastPass(sync, _, syncs) {
  const age = ago(sync, 'last_success');
  const every = sync.interval_seconds > 0 && ` · every\u00a0${duration(sync.interval_seconds)}`;
  return figure(`Last good pass${syncs.length > 1 ? ` of ${ownerOf(sync)}` : ''}`,
    age ? [age, !sync.last_success_exact && el('span', ' or later')] : 'None yet',
    el('p.detail', {title: [sync.repository, sync.by].filter(Boolean).join('\n')},
      sync.branch, ' ', commit(sync.commit_applied ?? sync.commit_tried), every,
      sync.report_only && ' · only reports'));
}

export function syncNotes(syncs = []) {
  return syncs.filter(troubleOfSync).map((sync) => {
    const {tone, label} = troubleOfSync(sync);
    return note(tone, label,
      el('p.detail', [ownerOf(sync), sync.repository, sync.by].filter(Boolean).join(' · ')),
      sync.problems?.map(({message}) => el('p.message', message)));
  });
}

export function overview(status, stale) {
  const {tone, label, detail} = verdictOf(status);
  const deployed = status.stacks.filter(({state}) => state !== 'empty');
  return el('section', {id: 'overview'},
    el('div.verdict', icon(stale ? 'idle' : tone),
      el('div', el('h1', stale ? `Last known: ${label.toLowerCase()}` : label), el('p', detail))),
    el('div.figures.card',
      tally('Health', deployed.map(healthOf), 'healthy'),
      tally('Match with git', status.stacks.map(matchOf).filter(Boolean), 'in sync'),
      tally('Nodes', status.nodes.map(stateOfNode), 'active'),
      status.syncs?.map(lastPass)),
    syncNotes(status.syncs));
}
