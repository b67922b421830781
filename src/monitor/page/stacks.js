// A row for each stack, with what is wrong under it. Opened, it lists the services.

import {badge, columns, el, icon, note, section} from './dom.js';
import {
  ago, ahead, colourOf, commit, count, healthOf, listed, matchOf, shortName, worst,
} from './words.js';

const CHANGES_LISTED = 12;

const SIGNS = {create: '+', update: '~', replace: '±', remove: '−', skip: '·'};

const SYNC_NOTES = {
  differs: ['Pending plan', 'This sync only reports, so it will not be applied.'],
  applying: ['Applying', null],
  held: ['Waiting for the hold to end', null],
  failed: ['Failed release', 'It is not tried again until the files of the stack change.'],
  refused: ['Refused plan', 'The plan has an error, so nothing was changed.'],
  blocked: ['Pending plan', 'It waits for a stack that comes before it.'],
  invalid: ['The files do not load', null],
};

export const toneOfStack = (stack) => worst([healthOf(stack), matchOf(stack)]);

function change({kind, name, action, fields, notes}) {
  return el('li', {'data-action': action},
    el('span.sign', {role: 'img', 'aria-label': action, title: action}, SIGNS[action] ?? '·'),
    el('span', el('span.kind', kind), ' ', el('b', name), ' ', fields?.join(', '), ' ',
      el('span.kind', notes?.join('; '))));
}

function syncNote(stack) {
  const {sync} = stack;
  const plan = sync?.plan ?? [], problems = sync?.problems ?? [];
  if (!sync || (['synced', 'held'].includes(sync.state) && !plan.length && !problems.length)) {
    return null;
  }
  const [title, consequence] = SYNC_NOTES[sync.state] ?? [matchOf(stack).label];
  return note(matchOf(stack).tone,
    [title, el('span', commit(sync.commit_tried)), el('span', ago(sync, 'since'))],
    problems.map(({message}) => el('p.message', message)),
    plan.length > 0 && el('ul.plan', plan.slice(0, CHANGES_LISTED).map(change)),
    plan.length > CHANGES_LISTED && el('p.detail', `and ${plan.length - CHANGES_LISTED} more`),
    consequence && el('p.detail', consequence));
}

function holdNote({hold}, now) {
  return hold && note('held',
    [`Held by ${hold.by}`,
      el('span', ago(hold, 'since'), hold.until && [' · ends ', ahead(hold.until, now)])],
    hold.reason && el('p', hold.reason));
}

function serviceNote(service, stack) {
  const errors = new Set((service.tasks ?? []).map(({error}) => error).filter(Boolean));
  return service.state !== 'ready' && note(healthOf(service).tone,
    `${shortName(service.name, stack)}: ${service.summary}`,
    [...errors].slice(0, 3).map((error) => el('p.message', error)),
    Object.entries(service.rejections ?? {}).map(
      ([reason, nodes]) => el('p', el('b', listed(nodes.toSorted())), `: ${reason}`)));
}

function readiness({ready = 0, wanted = 0}) {
  return el('span.tasks', el('b', ready), ` / ${wanted}`, el('span.narrow', ' tasks'));
}

function revisionOf({revision, locked_by: lockedBy}) {
  return el('span.revision',
    revision ? el('span', {title: [revision.author, revision.message].filter(Boolean).join('\n')},
      el('b', `r${revision.revision}`), ` ${revision.outcome} `, ago(revision, 'time'), ' ',
      commit(revision.commit)) : el('span.wide', '–'),
    lockedBy && el('span.lock', `locked by ${lockedBy}`));
}

function serviceRow(service, stack) {
  const running = (service.tasks ?? []).filter(({state}) => state === 'running');
  const places = [...new Set(running.map(({node}) => node))].sort();
  return el('li',
    el('span.badge', icon(healthOf(service).tone), el('b', shortName(service.name, stack))),
    el('span.summary', service.summary, places.length > 0 && ` · on ${listed(places)}`,
      service.restarts > 0 && ` · ${count(service.restarts, 'restart')}`),
    el('code', {title: service.image}, service.image?.split('@')[0]));
}

function stackRow(stack, status, {now, opened, follows}) {
  const match = matchOf(stack), services = stack.services ?? [];
  const key = stack.stack ?? '';
  const notes = [holdNote(stack, now), syncNote(stack),
    ...services.map((service) => serviceNote(service, stack.stack))].filter(Boolean);
  return el('article.stack', {'data-stack': stack.stack},
    el('details', {'data-key': `stack ${key}`, open: opened.has(`stack ${key}`) && 'open'},
      el('summary.row',
        el('span.name', el('i.swatch', colourOf(stack.stack, status)), key || 'No stack'),
        badge(healthOf(stack)),
        follows && (match ? badge(match) : el('span.detail', 'Not followed')),
        readiness(stack), revisionOf(stack)),
      el('ul.services', services.map((service) => serviceRow(service, stack.stack)),
        !services.length && el('li', el('span.badge', 'No services')))),
    notes.length > 0 && el('div.notes', notes));
}

// The services of no stack, as one more row.
function looseServices(services) {
  const sum = (key) => services.reduce((total, service) => total + service[key], 0);
  const {state} = worst(services.map((service) => ({...healthOf(service), state: service.state})));
  return {stack: null, state, services, ready: sum('ready'), wanted: sum('wanted')};
}

export function stacks(status, view) {
  const follows = status.stacks.some(({sync}) => sync);
  const rows = status.stacks.toSorted((a, b) => toneOfStack(a).rank - toneOfStack(b).rank);
  if (status.services?.length) rows.push(looseServices(status.services));
  return section('stacks', 'Stacks', null,
    el(follows ? 'div.card.follows' : 'div.card',
      rows.length ? columns('Stack', 'Health', ...follows ? ['Git'] : [], 'Tasks', 'Revision')
        : el('p.empty', 'This swarm has no stacks yet.'),
      rows.map((stack) => stackRow(stack, status, {...view, follows}))));
}
